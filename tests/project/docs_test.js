import { deepEqual, equal, ok } from "../support/assert.js";
import { exists, listDir } from "../../lib/system/files.ts";
import { dirname, resolve } from "../../lib/system/path.ts";
import { check, ROOT } from "../../scripts/lib/task.ts";
import { contextOf, posixTest, test } from "../support/box.js";
import { blocksUnder } from "../support/docs.js";
import { runSource } from "../support/source.js";

const PAGES = ["README.md", ...listDir(`${ROOT}/docs`, ".md").map((name) => `docs/${name}`)];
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
  const [source] = blocksUnder("docs/library.md", "Example");
  const flags = ["--allow-env", `--allow-read=${box.state}`, `--allow-write=${box.state}`];
  const { stdout, stderr } = await runSource(box, [...flags, box.write("example.ts", source)]);
  deepEqual(stdout.trim().split("\n"), source.match(/(?<=; \/\/ )\w+/g), stderr);
});

posixTest("the example of a home-made agent is one episode, and gets its text", async (box) => {
  const script = blocksUnder("docs/context.md", "Your own agent").at(-1);
  equal(contextOf(await check(["/bin/sh", "-c", script], box.options()), "builder"), "Use tabs.");
  deepEqual((await box.episodes()).map((e) => [e.agent, e.title, e.state]), [
    ["builder", "Nightly build", "closed"],
  ]);
});
