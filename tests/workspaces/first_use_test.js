// What a new workspace says that it lacks, its ports, and a pull request's address.
import { findProgram } from "../../lib/system/shell.ts";
import { exists, readText } from "../../lib/system/files.ts";
import { parseListening } from "../../lib/system/listening.ts";
import { deepEqual, equal, match, notEqual, ok } from "../support/assert.js";
import { posixTest, test } from "../support/box.js";
import { Terminal } from "../support/terminal.js";
import { ensure, sh } from "../support/workspace.js";

const said = async (box, ...args) => (await box.run(["workspace", "ensure", ...args])).stderr;

posixTest("the first workspace says what it lacks, once, with lines that fix it", async (box) => {
  await box.initRepo({ "package-lock.json": "", "api/app": "", ".gitignore": ".env*\n" });
  box.write(".worktreeinclude", ".env.copied");
  for (const file of [".env", ".env.copied", "api/.env.local"]) box.write(file, "KEY=1");
  const [setup, env] = (await said(box, "first")).trimEnd().split("\n");
  match(setup, /package-lock.json.*: git config cleat.setup 'npm ci'$/);
  match(env, /lacks \.env\W+(and )?api\/\.env\.local, which/);
  equal(await said(box, "second"), "");
  await sh(box, box.home, env.match(/printf .*/)[0]);
  const { path } = await ensure(box, "third");
  ok([".env", ".env.copied", "api/.env.local"].every((file) => exists(`${path}/${file}`)));
});

posixTest("a workspace that has a set-up hears nothing of its lock file", async (box) => {
  await box.initRepo({ "uv.lock": "" });
  equal(await said(box, "given", "--", "true"), "");
  await box.git(["config", "cleat.setup", ""]);
  equal(await said(box, "declined"), "");
});

posixTest("on a terminal a set-up gets the answer to its question", async (box) => {
  await box.initRepo();
  box.provideProgram();
  await box.git(["config", "cleat.setup", 'echo Name?; read -r name; echo "Got $name"']);
  await using terminal = await Terminal.start(box);
  await terminal.enter("cleat workspace ensure x");
  await terminal.waitFor(/Name\?/);
  await terminal.enter("demo");
  await terminal.waitFor(/Got demo[^]*cleat\/x/);
}, { ignore: !findProgram("tmux") });

posixTest("a set-up does not take the input that is piped to cleat", async (box) => {
  await box.initRepo();
  box.provideProgram();
  await sh(box, box.project, "echo next | cleat workspace ensure x -- sh -c 'cat >~/read'");
  equal(readText(`${box.home}/read`), "");
});

posixTest("a new workspace gets no block of ports in which something listens", async (box) => {
  await box.initRepo();
  const { port } = await ensure(box, "x");
  await box.ok(["workspace", "remove", "x"]);
  let server;
  try {
    server = Deno.listen({ hostname: "127.0.0.1", port: port + 7 });
  } catch (error) {
    // Another program's server does as well.
    if (!(error instanceof Deno.errors.AddrInUse)) throw error;
  }
  using _ = server;
  notEqual((await ensure(box, "x")).port, port);
});

test("each system's list of sockets gives the ports that have no peer", () => {
  const zeros = "0".repeat(32);
  const lists = {
    linux: `  sl  local_address rem_address   st
   0: 0100007F:4E20 00000000:0000 0A 0
   1: 0100007F:4E29 0100007F:9C40 06 0
   0: ${zeros}:4E21 ${zeros}:0000 0A 0
 812: 00000000:4E22 00000000:0000 07 0`,
    darwin: `tcp4       0      0  127.0.0.1.20000        *.*                    LISTEN
tcp4       0      0  127.0.0.1.20009        127.0.0.1.40000        TIME_WAIT
tcp46      0      0  *.20001                *.*                    LISTEN
udp6       0      0  ::1.20002              *.*
udp4       0      0  *.*                    *.*`,
    windows: `  TCP    0.0.0.0:20000          0.0.0.0:0              ABHÖREN\r
  TCP    127.0.0.1:20009        127.0.0.1:40000        WARTEND\r
  TCP    [::1]:20001            [::]:0                 ABHÖREN\r
  UDP    [::]:20002             *:*\r\n`,
  };
  for (const [os, text] of Object.entries(lists)) {
    deepEqual([...parseListening(text, os)], [20000, 20001, 20002], os);
  }
});

posixTest("--pr takes an address of one of the remotes, and says how to push", async (box) => {
  await box.initRepo();
  await sh(
    box,
    box.project,
    `git clone -q --bare . ~/fork; git clone -q --bare . ~/main
    git remote add origin git@forge.invalid:Me/app.git
    git remote add upstream https://forge.invalid/team/sub/app
    git config url.$HOME/fork.insteadOf git@forge.invalid:Me/app.git
    git config url.$HOME/main.insteadOf https://forge.invalid/team/sub/app
    git push -q ~/main $(git commit-tree -p HEAD -m Theirs HEAD^{tree}):refs/merge-requests/7/head
    id=$(git commit-tree -p HEAD -m Mine HEAD^{tree})
    git push -q ~/fork $id:refs/pull/7/head $id:refs/heads/fix`,
  );
  const mine = "--pr=https://forge.invalid/me/app/pull/7/files#diff-1";
  const theirs = "--pr=https://forge.invalid/team/sub/app/-/merge_requests/7";
  const [, push] = (await said(box, "x", mine)).match(/To push: (.*)/);
  const { path } = await ensure(box, "x", mine);
  const tip = await box.commit(path, "work");
  await sh(box, path, push);
  equal(await box.git(["rev-parse", "fix"], `${box.home}/fork`), tip);
  match(await said(box, "y", theirs), /merge-requests\/7\/head of upstream.*URL HEAD:BRANCH/);
  for (
    const [code, ...args] of [
      ["binding_mismatch", "x", theirs],
      ["unknown_remote", "z", "--pr=https://other.invalid/me/app/pull/7"],
      ["unknown_remote", "z", "--pr=https://forge.invalid/me/lib/pull/7"],
      ["usage", "z", "--pr=https://forge.invalid/me/app/issues/7"],
      ["usage", "z", "--pr=0"],
    ]
  ) equal((await box.error(["workspace", "ensure", ...args])).code, code, args[1]);
});
