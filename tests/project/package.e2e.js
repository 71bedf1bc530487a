// The npm package, as a user gets it. It needs npm and its registry.
import config from "../../deno.json" with { type: "json" };
import { readText } from "../../lib/system/files.ts";
import { check, ROOT } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match } from "../support/assert.js";
import { claudePayload, posixTest } from "../support/box.js";

await check([Deno.execPath(), "task", "package"], {
  cwd: ROOT,
  env: { GITHUB_REPOSITORY: "acme/cleat" },
});
const TARBALL = `${ROOT}/dist/cleat-${config.version}.tgz`;
const NPM = ["npm", "install", "--no-audit", "--no-fund", "--ignore-scripts"];

/** Runs a line with the checkout hidden, where the system allows that, and no Node or Deno on PATH. */
async function shellIn(box, bin) {
  const hiding = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', ROOT];
  const prefix = await check([...hiding, "true"]).then(() => hiding, () => []);
  for (const name of ["node", "deno"]) {
    box.write(`${box.root}/none/${name}`, "#!/bin/sh\nexit 9", 0o755);
  }
  const env = { PATH: `${bin}:${box.root}/none:/usr/bin:/bin`, DENO_DIR: `${box.root}/cache` };
  return (line, input) => check([...prefix, "/bin/sh", "-c", line], box.options({ env, input }));
}

Deno.test("the package names the repository whose workflow builds it", async () => {
  const { repository } = JSON.parse(await check(["tar", "-xzOf", TARBALL, "package/package.json"]));
  match(repository.url, /^git\+https:.*\/acme\/cleat\.git$/);
});

posixTest("npm i -g gives a command whose hooks start no Node", async (box) => {
  const prefix = `${box.root}/my prefix`;
  await check([...NPM, "--global", "--prefix", prefix, TARBALL]);
  const sh = await shellIn(box, `${prefix}/bin`);
  await sh("cleat install claude opencode");
  const { hooks } = JSON.parse(readText(`${box.home}/.claude/settings.json`));
  await sh(hooks.UserPromptSubmit[0].hooks[0].command, claudePayload("UserPromptSubmit", "s"));
  deepEqual(JSON.parse(await sh("cleat ls --json")).map(({ state }) => state), ["working"]);
  equal(
    (await sh("cleat --version; cleat find --json word; cleat doctor >/dev/null")).trim(),
    `${config.version}\n[]`,
  );
  Deno.symlinkSync(`${prefix}/lib/node_modules/@cleat/cleat/bin`, `${box.home}/linked`);
  equal((await sh("~/linked/cleat --version")).trim(), config.version);
});

posixTest("another project imports the library, the tests' module and the command", async (box) => {
  box.write("package.json", '{"type":"module"}');
  await check([...NPM, TARBALL, "@types/node@24"], { cwd: box.project });
  for (const name of ["guard.ts", "guard_test.ts"]) {
    box.write(name, readText(`${ROOT}/docs/recipes/${name}`));
  }
  const sh = await shellIn(box, `${box.project}/node_modules/.bin`);
  const deno = "NO_COLOR=1 node_modules/@deno/*/deno";
  match(await sh(`${deno} test -A guard_test.ts`), /7 passed/);
  match(await sh(`${deno} run -A npm:@cleat/cleat/cli install opencode`), /wired in/);
  equal((await sh("cleat --version")).trim(), config.version);
});
