import { deepEqual, equal, ok } from "../support/assert.js";
import { exists, listDir } from "../../lib/system/files.ts";
import { dirname, resolve } from "../../lib/system/path.ts";
import { check, exec, ROOT } from "../../scripts/lib/task.ts";
import { contextOf, posixTest, test } from "../support/box.js";
import { blocksUnder, ConsoleExamples } from "../support/docs.js";
import { runSource } from "../support/source.js";

const PAGES = [
  "README.md",
  "CHANGELOG.md",
  "CONTRIBUTING.md",
  ...listDir(`${ROOT}/docs`, ".md").map((name) => `docs/${name}`),
];
const read = (path) => Deno.readTextFileSync(resolve(ROOT, path));

Deno.test("every link leads to a file and a heading, and the README lists every page", () => {
  const anchors = (path) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
      heading.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-")
    );
  for (const page of PAGES) {
    for (const [link, file, anchor] of read(page).matchAll(/\]\(([^#):]*)(?:#([^)]*))?\)/g)) {
      const path = resolve(ROOT, file ? `${dirname(page)}/${file}` : page);
      ok(exists(path) && (!anchor || anchors(path).includes(anchor)), `${page}: ${link}`);
    }
  }
  deepEqual(PAGES.slice(1).filter((page) => !read("README.md").includes(`](${page})`)), []);
});

Deno.test("the agents' page has the versions that the tests pin", () => {
  const { dependencies } = JSON.parse(read("tests/clients/pins.json"));
  for (const version of read("docs/agents.md").match(/^\| Tested with.*/m)[0].match(/[\d.]+/g)) {
    ok(Object.values(dependencies).includes(version), version);
  }
});

test("the library's example prints what its comments say, with only the state dir", async (box) => {
  const [source] = blocksUnder("docs/scripting.md", "The other exports");
  const flags = ["--allow-env", `--allow-read=${box.state}`, `--allow-write=${box.state}`];
  const { stdout, stderr } = await runSource(box, [...flags, box.write("example.ts", source)]);
  deepEqual(stdout.trim().split("\n"), source.match(/(?<=; \/\/ )\w+/g), stderr);
});

posixTest("the example of a home-made agent is one episode, and gets its text", async (box) => {
  const script = blocksUnder("docs/scripting.md", "Report your own agent").at(-1);
  equal(contextOf(await check(["/bin/sh", "-c", script], box.options()), "builder"), "Use tabs.");
  deepEqual((await box.episodes()).map((e) => [e.agent, e.title, e.state]), [
    ["builder", "Nightly build", "closed"],
  ]);
});

/** The examples of a page, as typed in the project `~/shop`. */
async function examplesOf(box, page) {
  const cwd = `${box.home}/shop`;
  await box.initRepo({ "auth.js": "old\n", ".gitignore": ".env\n" }, cwd);
  const run = async (line) =>
    (await exec(["sh", "-c", `{ ${line}; } 2>&1`], box.options({ cwd }))).stdout;
  return { cwd, examples: new ConsoleExamples(box, page, run) };
}

Deno.test("every page that shows a command's output has a test that runs it", () => {
  deepEqual(PAGES.filter((page) => read(page).includes("```console")).sort(), [
    // tests/clients/manual.e2e.js runs this one, with a real agent.
    "docs/getting-started.md",
    "docs/scripting.md",
    "docs/trash.md",
    "docs/watching.md",
  ]);
});

posixTest("the manual's failure in JSON is what the command prints", async (box) => {
  const { examples } = await examplesOf(box, "docs/scripting.md");
  await examples.runRest();
});

posixTest("the manual's removal and restore are what the commands print", async (box) => {
  const { cwd, examples } = await examplesOf(box, "docs/trash.md");
  const path = await box.ok(["workspace", "ensure", "fix-auth"], { cwd });
  box.write(`${path}/auth.js`, "new\n");
  await examples.runRest();
  equal(read(`${path}/auth.js`), "new\n");
});

posixTest("the manual's list is what the command prints", async (box) => {
  const { cwd, examples } = await examplesOf(box, "docs/watching.md");
  const agents = [
    ["fix-auth", "PermissionRequest", {
      tool_name: "Bash",
      tool_input: { command: "npm run migrate" },
    }],
    ["limits", "StopFailure", { last_assistant_message: "429 Too Many Requests" }],
    ["docs", "Stop", { session_title: "Document the new option" }],
  ];
  for (const [name, event, fields] of agents) {
    await box.claude("UserPromptSubmit", name, { cwd, session_title: fields.session_title });
    await box.claude(event, name, { cwd, ...fields });
    await box.ok(["name", "bind", name, "--agent=claude", `--provider-session=${name}`], { cwd });
  }
  await examples.runRest();
});
