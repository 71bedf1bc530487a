import assert from "node:assert/strict";
import { findProgram } from "../../lib/system/shell.ts";
import type { Sandbox } from "../lib/sandbox.ts";
import { check, exec } from "../lib/task.ts";

// The state dir is a small file system in a private mount namespace. Each line of output is checked.
const SCRIPT = `
state=$CLEAT_STATE_DIR
mkdir -p "$state" && mount -t tmpfs -o size=1m none "$state" || exit 1
send() { printf '{"agent":"a","event":"%s","providerSession":"%s"}' "$1" "$2" | { shift 2; cleat "$@" 2>&1; echo "hook $?"; }; }
records() { find "$state" -type f -size +0 ! -name 'cleat.log*' ! -name filler -exec cksum {} + | sort; }
bind() { cleat name bind x --agent a --provider-session "$1" 2>&1 >/dev/null; echo "bind $?"; }
suffer() {
  before=$(records)
  send prompt s hook a; send start t hook a; send end s hook a; send prompt s once k --text T
  bind other
  [ "$before" = "$(records)" ] && echo unchanged
  cleat ls --json | grep -c providerSession
}
send start s hook a >/dev/null; bind s >/dev/null
cat /dev/zero >"$state/filler" 2>/dev/null; suffer; rm "$state/filler"
mount -o remount,ro,bind "$state"; suffer; mount -o remount,rw,bind "$state"
send prompt s once k --text T; send end s hook a; cleat log --json | grep -c providerSession
`;

/** A full disk, and then a read-only one: hooks stay silent, commands name the file, and nothing is damaged. */
export async function checkFaults(box: Sandbox): Promise<string> {
  const canMount = async (flags: string) =>
    findProgram("unshare") &&
    (await exec(["unshare", flags, "mount", "-t", "tmpfs", "none", box.home])).code === 0;
  const flags = await canMount("-m") ? "-m" : await canMount("-rm") ? "-rm" : undefined;
  if (!flags) return "Skipped the full and the read-only disk: no mount namespace is available";
  const output = await check(["unshare", flags, "sh", "-c", SCRIPT], box.options());
  const suffered = (
    cause: string,
  ) => [
    ...Array(4).fill("hook 0"),
    `cleat: Cannot write FILE: ${cause}`,
    "bind 1",
    "unchanged",
    "1",
  ];
  assert.deepEqual(
    output.replaceAll(box.state, "STATE").replace(/STATE\/[^:]+/g, "FILE").trimEnd().split("\n"),
    [
      ...suffered("No space left on device"),
      ...suffered("Read-only file system"),
      ...['{"context":"T"}', "hook 0", "hook 0", "1"],
    ],
  );
  return "A full and a read-only disk damaged nothing";
}
