// What a rule's link may lead to. Every private file holds MARKPRIVATE.
import { deepEqual, equal, match } from "../support/assert.js";
import { posixTest } from "../support/box.js";
import { conversation, marksIn, writeAll } from "../support/rules.js";

function link(box, links, dir = box.project) {
  for (const [path, target] of Object.entries(links)) {
    box.remove(box.write(`${dir}/${path}`, ""));
    Deno.symlinkSync(target, `${dir}/${path}`);
  }
}

async function sent(box, cwd = box.project, file = "sub/a.ts") {
  const talk = conversation(box, "codex", { cwd, id: crypto.randomUUID() });
  return marksIn(await talk.read(file)).sort();
}

const reasons = async (box) =>
  Object.fromEntries((await box.json(["rules"])).map(({ file, reason }) => [file, reason]));

/** A rule that links to a tracked file, and one that links to an ignored file. */
async function twoLinks(box, dir = box.project) {
  link(box, { ".claude/rules/a.md": "../../docs/größe.md", "sub/AGENTS.md": "../.env" }, dir);
  const long = `docs/${"a".repeat(200)}`;
  await box.initRepo({ "docs/größe.md": "MARKSHARED", [long]: "", ".gitignore": ".env" }, dir);
  box.write(`${dir}/.env`, "MARKPRIVATE");
}

posixTest("no link leads to an ignored file, whichever list ignores it", async (box) => {
  link(box, {
    ".claude/rules/top.md": "../../.env",
    ".claude/rules/nested.md": "../../app/key",
    ".claude/rules/excluded.md": "../../excluded",
    ".claude/rules/global.md": "../../global.md",
    ".claude/rules/chain.md": "../../hop.md",
    ".claude/rules/folder": "../../notes",
    "hop.md": ".env",
    "sub/.claude": "../own",
  });
  await box.initRepo({
    ".gitignore": ".env\nnotes/own.md\nown",
    "app/.gitignore": "key",
    "notes/shared.md": "MARKSHARED",
  });
  box.write(".git/info/exclude", "excluded");
  box.write(`${box.home}/.config/git/ignore`, "global.md");
  for (
    const path of [".env", "app/key", "excluded", "global.md", "notes/own.md", "own/rules/a.md"]
  ) {
    box.write(path, `MARKPRIVATE ${path}`);
  }
  equal(await box.git(["status", "--short"]), "");
  deepEqual(await sent(box), ["SHARED"]);
  const why = await reasons(box);
  equal(why[".claude/rules/chain.md"], 'a link leads to ".env", which git does not track');
  match(why[".claude/rules/folder/own.md"], /"notes\/own.md", which git does not track/);
});

posixTest("nothing in .git is a rule, with a link or without", async (box) => {
  link(box, { "sub/AGENTS.md": "../.git/config", ".claude/rules/all": "../../.git" });
  await box.initRepo();
  await box.git(["config", "remote.origin.url", "https://MARKPRIVATE@example.test"]);
  for (const path of [".git/AGENTS.md", ".claude/rules/.git/a.md", "sub/.GIT/AGENTS.md"]) {
    box.write(path, "MARKPRIVATE");
  }
  for (const file of ["sub/a.ts", ".git/config", "sub/.GIT/config"]) {
    deepEqual(await sent(box, box.project, file), []);
  }
});

posixTest("an ignored rule that is no link is the user's own, and is sent", async (box) => {
  await box.initRepo({ ".gitignore": "*.local.md" });
  box.write(".claude/rules/mine.local.md", "MARKMINE");
  deepEqual(await sent(box), ["MINE"]);
});

posixTest("a rule's @ import of an ignored file is not expanded", async (box) => {
  await box.initRepo({ ".gitignore": ".env", ".claude/rules/a.md": "MARKRULE @../../.env" });
  box.write(".env", "MARKPRIVATE");
  deepEqual(await sent(box), ["RULE"]);
});

posixTest("a linked worktree and a submodule go by their own index", async (box) => {
  const [library, tree] = [`${box.root}/library`, `${box.root}/tree`];
  await twoLinks(box, library);
  await box.initRepo();
  await box.git(["worktree", "add", "-q", tree]);
  await box.git(["-c", "protocol.file.allow=always", "submodule", "add", library, "lib"], tree);
  await box.git(["worktree", "add", "-q", `${library}-tree`], library);
  for (const dir of [`${tree}/lib`, `${library}-tree`]) {
    box.write(`${dir}/.env`, "MARKPRIVATE");
    deepEqual(await sent(box, dir), ["SHARED"]);
  }
  deepEqual(await sent(box, tree, "lib/sub/a.ts"), ["SHARED"]);
});

posixTest("an index of each version and hash is read", async (box) => {
  for (const hash of ["sha1", "sha256"]) {
    const dir = `${box.root}/${hash}`;
    await box.git(["init", "-q", `--object-format=${hash}`, dir]);
    await twoLinks(box, dir);
    deepEqual(await sent(box, dir), ["SHARED"]);
    // Its extended flags make the index one of version 3.
    await box.git(["add", "--intent-to-add", box.write(`${dir}/a`, "")], dir);
    deepEqual(await sent(box, dir), ["SHARED"]);
    await box.git(["update-index", "--index-version=4"], dir);
    deepEqual(await sent(box, dir), ["SHARED"]);
  }
});

posixTest("no link leads to a file whose changes an index flag hides", async (box) => {
  await twoLinks(box);
  box.write("docs/größe.md", "MARKPRIVATE");
  for (const flag of ["skip-worktree", "assume-unchanged"]) {
    await box.git(["update-index", `--${flag}`, "docs/größe.md"]);
    deepEqual(await sent(box), []);
    await box.git(["update-index", `--no-${flag}`, "docs/größe.md"]);
  }
});

posixTest("with a split or damaged index, no link is followed", async (box) => {
  await twoLinks(box);
  const whole = Deno.readFileSync(`${box.project}/.git/index`);
  const isRefused = async () => {
    deepEqual(await sent(box), []);
    match((await reasons(box))[".claude/rules/a.md"], /cannot tell whether git tracks/);
  };
  await box.git(["update-index", "--split-index"]);
  await isRefused();
  Deno.writeFileSync(`${box.project}/.git/index`, whole.slice(0, 150));
  await isRefused();
});

posixTest("outside git, no link is followed", async (box) => {
  writeAll(box, { ".env": "MARKPRIVATE", ".claude/rules/plain.md": "MARKPLAIN" });
  link(box, { "sub/AGENTS.md": "../.env" });
  deepEqual(await sent(box), ["PLAIN"]);
});

posixTest(
  "a link that the user has made may lead to untracked Markdown, and no other",
  async (box) => {
    link(box, { ".claude/rules/cloned.md": "../../private.md" });
    await box.initRepo();
    writeAll(box, { "own.md": "MARKOWN", "private.md": "MARKPRIVATE", ".env": "MARKPRIVATE" });
    link(box, { ".claude/rules/own.md": "../../own.md", ".claude/rules/env.md": "../../.env" });
    deepEqual(await sent(box), ["OWN"]);
  },
);
