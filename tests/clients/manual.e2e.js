// The first pages that a stranger reads, typed in order.
import { readText } from "../../lib/system/files.ts";
import { deepEqual, equal, match } from "../support/assert.js";
import { test, until } from "../support/box.js";
import { blocksUnder, ConsoleExamples } from "../support/docs.js";
import { Desk, INTERFACES } from "./interfaces.js";
import { MockModel } from "./mock_model.js";
import { BIN, configure } from "./rig.js";

const { claude, codex } = INTERFACES;
const FIX = claude.shell("sed -i s/once/twice/ auth.js");

/** Makes the project `~/shop`, on a machine that has only these agents. */
async function prepare(box, model, agents) {
  // As on a user's machine, so that no printed command has to name the state dir.
  delete box.env.CLEAT_STATE_DIR;
  Object.assign(box, { project: `${box.home}/shop`, state: `${box.home}/.local/state/cleat` });
  await box.initRepo({
    "auth.js": "export const refresh = retry(fetchToken, once);\n",
    "package.json": JSON.stringify({
      scripts: { test: "grep -q twice auth.js && echo 12 tests passed" },
    }),
  });
  await box.git(["config", "user.name", "dev"]);
  await box.git(["config", "user.email", "dev@example.invalid"]);
  Deno.mkdirSync(`${box.root}/agents`);
  for (const agent of agents) {
    configure(box, agent, model);
    Deno.symlinkSync(Deno.realPathSync(`${BIN}/${agent}`), `${box.root}/agents/${agent}`);
  }
  box.env.PATH = box.env.PATH.replace(BIN, `${box.root}/agents`);
  Object.assign(box.env, { npm_config_offline: "true", npm_config_update_notifier: "false" });
}

/** Types a line in a window of its own, and resolves to all that it prints. It must succeed. */
async function type(box, desk, line) {
  const terminal = await desk.run(`{ ${line}\n} >${box.root}/printed 2>&1`);
  const [status] = (await terminal.waitFor(/exited-\d+/)).match(/exited-\d+/);
  const printed = readText(`${box.root}/printed`);
  equal(status, "exited-0", `${line} printed:\n${printed}`);
  return printed;
}

test("the getting-started page prints what it shows", async (box) => {
  using model = new MockModel();
  await prepare(box, model, ["claude"]);
  claude.prepare(box);
  await using desk = new Desk(box, model);
  const examples = new ConsoleExamples(
    box,
    "docs/getting-started.md",
    (line) => type(box, desk, line),
  );
  model.script.push(
    { text: "It is a small web shop, with a login and a basket." },
    { text: "In auth.js, which tries only once." },
    FIX,
    { text: "The token refresh now tries twice." },
  );
  await examples.runUpTo("cleat wait tour");
  await box.ok(["wait", "tour", "--until=idle"]);
  await examples.runUpTo("cleat ls");
  const agent = desk.client("claude", "fix-auth");
  await agent.terminal.waitFor(claude.dialog);
  await box.ok(["wait", "fix-auth", "--until=waiting"]);
  await examples.runUpTo("cleat wait fix-auth");
  await agent.press("Enter");
  await box.ok(["wait", "fix-auth", "--until=idle"]);
  await examples.runRest();
  match(readText(`${box.project}/auth.js`), /twice/);
  equal(box.log, "");
});

test("the README's day's work can be typed in order", async (box) => {
  using model = new MockModel();
  await prepare(box, model, ["claude", "codex"]);
  await using desk = new Desk(box, model);
  const lines = blocksUnder("README.md", "A day's work")[0].trim().split("\n");
  const next = () => type(box, desk, lines.shift());
  const isCodex = (body) => "input" in JSON.parse(body);
  model.branches.push({ claims: isCodex, script: [{ text: "Half of the option is documented." }] });
  model.script.push(FIX, { text: "Fixed." }, { text: "The expired token is covered." });

  for (const _ of ["install", "open", "open", "go"]) await next();
  await codex.greet(box, desk.client("codex", "docs").terminal);
  const board = await desk.run(`{ ${lines.shift()}\n}`);
  await board.waitFor(/idle[^]*idle/);
  await board.keys("q");
  await board.waitFor(/exited-0/);
  equal(await next(), "The expired token is covered.\n");
  match(await next(), /^\+.*twice/m);
  match(await next(), /12 tests passed[^]*Merged into main/);
  await next();
  await until(
    "the brief",
    () => model.requests.some((body) => !isCodex(body) && body.includes("Half of the option")),
  );
  await box.ok(["wait", "docs", "--until=idle"]);
  match(await next(), /fix-auth|Fix the token refresh/);

  await desk.kill();
  await next();
  const { agent, state } = (await box.json(["wait", "docs"]))[0];
  deepEqual([agent, state, lines, box.log], ["claude", "idle", [], ""]);
});
