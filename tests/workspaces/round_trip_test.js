// ROUND_TRIP_RUNS and ROUND_TRIP_SEED make a longer or another search.
import * as fc from "fast-check";
import { deepEqual, match } from "../support/assert.js";
import { isSkipped } from "../support/long.js";
import { TestSandbox } from "../support/sandbox.js";
import { addSubmodule, filesOf, fingerprint, openLibrary, sh } from "../support/workspace.js";

const PARAMETERS = {
  numRuns: Number(Deno.env.get("ROUND_TRIP_RUNS") ?? 3),
  seed: Number(Deno.env.get("ROUND_TRIP_SEED") ?? 1),
  endOnFailure: true,
};

// Names and bodies are formats for printf, so that they can be any bytes.
const NAMES = ["plain", "two words", "-n", ":(top)", "*", "new\\nline", "é", '"q\\\\'];
const NOT_UTF8 = Deno.build.os === "linux" ? ["caf\\351"] : [];

const ACTIONS = {
  untracked: "",
  staged: 'git add -f --sparse "$f"',
  restaged: 'git add -f --sparse "$f"; echo more >> "$f"',
  intended: 'git add -fN --sparse "$f"',
  committed: 'git add -f --sparse "$f"; git commit -q --allow-empty -m Work',
  deleted: 'git add -f --sparse "$f"; rm "$f"',
  assumed: 'git add -f --sparse "$f"; git update-index --assume-unchanged "$f"; echo more >> "$f"',
  skipped: 'git add -f --sparse "$f"; git update-index --skip-worktree "$f"; echo more >> "$f"',
  link: 'rm "$f"; ln -s ../nowhere "$f"',
  folder: 'rm "$f"; mkdir "$f"',
};

const worktrees = fc.noBias(fc.record({
  files: fc.uniqueArray(
    fc.record({
      folder: fc.constantFrom(".", "in", "in/deep", "out", "build"),
      name: fc.constantFrom(...NAMES, ...NOT_UTF8),
      suffix: fc.constantFrom("", ".log", ".nb", ".txt"),
      body: fc.constantFrom("", "text\\n", "one\\r\\ntwo\\r\\n", "code\\noutput\\n", "\\000\\377"),
      mode: fc.constantFrom("644", "600", "755"),
      action: fc.constantFrom(...Object.keys(ACTIONS)),
    }),
    {
      minLength: 4,
      maxLength: 12,
      selector: ({ folder, name, suffix }) => `${folder}/${name}${suffix}`,
    },
  ),
  hasSubmodule: fc.boolean(),
  isSparse: fc.boolean(),
  isDetached: fc.boolean(),
}));

async function build(box, { files, hasSubmodule, isSparse, isDetached }) {
  await box.initRepo({
    ".gitignore": "*.log\nbuild/\n",
    ".gitattributes": "*.nb filter=strip\n*.txt text\n",
    "in/a": "a",
    "out/b": "b",
  });
  const ws = await openLibrary(box);
  const path = await ws.ensure();
  if (hasSubmodule) await addSubmodule(box, path);
  await sh(
    box,
    path,
    [
      "git config filter.strip.clean 'LC_ALL=C sed /output/d'",
      isSparse ? "git sparse-checkout set --skip-checks in sub" : "",
      isDetached ? "git switch -q --detach" : "",
      "export GIT_LITERAL_PATHSPECS=1",
      ...files.map(({ folder, name, suffix, body, mode, action }) =>
        `f=$(printf './${folder}/${name}${suffix}'); mkdir -p ${folder}
      printf '${body}' > "$f"; chmod ${mode} "$f"; ${ACTIONS[action]}`
      ),
    ].join("\n"),
  );
  return { ws, path };
}

function property(name, body) {
  const options = { sanitizeResources: false, sanitizeOps: false };
  Deno.test(
    { name, ignore: Deno.build.os === "windows" || isSkipped(name), ...options },
    () =>
      fc.assert(
        fc.asyncProperty(worktrees, async (worktree) => {
          await using box = new TestSandbox();
          await body(box, await build(box, worktree));
        }),
        PARAMETERS,
      ),
  );
}

property(
  "any worktree is identical after a removal and a restore [long]",
  async (box, { ws, path }) => {
    const before = await fingerprint(box, path);
    await ws.remove();
    await ws.restore();
    deepEqual(await fingerprint(box, path), before);
  },
);

property(
  "after expiry any file that is not ignored has its bytes, or the entry was held [long]",
  async (box, { ws, path }) => {
    const before = await filesOf(path);
    const seen = await sh(
      box,
      path,
      String.raw`git ls-files -z --cached --others --exclude-standard |
    perl -0lne 's/[^ -~]|%/sprintf "%%%02x", ord $&/ge; printf "%s\n", $_'`,
    );
    const files = seen.split("\n").filter((file) => before[file] && before[file].body !== "folder");
    if ((await ws.purge()).trash) match(ws.said(), /stays in .* is not UTF-8/);
    await ws.restore();
    const bodies = (all) => Object.fromEntries(files.map((file) => [file, all[file]?.body]));
    deepEqual(bodies(await filesOf(path)), bodies(before));
  },
);
