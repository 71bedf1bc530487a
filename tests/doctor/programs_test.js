import { isTooOld } from "../../lib/git/version.ts";
import { findProgram } from "../../lib/system/shell.ts";
import { deepEqual, match } from "../support/assert.js";
import { posixTest } from "../support/box.js";

/** Puts a git on PATH that has that version, and lacks `worktree list -z`. */
function oldGit(box, version) {
  const script = `#!/bin/sh
case " $* " in
  " --version ") echo "git version ${version}" ;;
  *" worktree list "*) echo "error: unknown switch" >&2; exit 129 ;;
  *) exec '${findProgram("git")}' "$@" ;;
esac`;
  box.write(`${box.root}/bin/git`, script, 0o755);
}

async function aboutGit(box) {
  const { findings } = JSON.parse((await box.run(["doctor", "--json"])).stdout);
  return findings.filter(({ message }) => /\bgit\b/.test(message));
}

Deno.test("git's versions are compared by their numbers", () => {
  const versions = ["1.99.0", "2.4.0", "2.36.9", "2.37.0", "2.100.1", "3.0.0"];
  deepEqual(versions.filter(isTooOld), ["1.99.0", "2.4.0", "2.36.9"]);
});

posixTest("doctor names the version that an old git lacks", async (box) => {
  oldGit(box, "2.32.1 (Apple Git-133)");
  const [{ code, message }] = await aboutGit(box);
  match(`${code} ${message}`, /^old_git .*git 2\.37 or later.* is 2\.32\.1$/);
  oldGit(box, "2.37.0");
  deepEqual(await aboutGit(box), []);
});

posixTest("doctor names a git that is there and does not run", async (box) => {
  box.write(`${box.root}/bin/git`, "#!/bin/sh\nexit 1\n", 0o755);
  deepEqual((await aboutGit(box)).map(({ code }) => code), ["failing_program"]);
});

posixTest("a command that fails under an old git names the version needed", async (box) => {
  box.useProcesses();
  await box.initRepo();
  oldGit(box, "2.34.1");
  match((await box.run(["workspace", "list"])).stderr, /git 2\.37 or later.*2\.34\.1/);
});
