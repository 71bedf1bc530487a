import { dirname } from "../../lib/system/path.ts";
import { findProgram } from "../../lib/system/shell.ts";
import { check, exec } from "../../scripts/lib/task.ts";
import { equal } from "../support/assert.js";
import { test } from "../support/box.js";
import { CLIENTS } from "./clients.js";
import { MockModel } from "./mock_model.js";
import { CLIENTS_DIR, NODE_DIR } from "./paths.js";
import { SHORT_LIST } from "./short_list.js";

export const BIN = `${CLIENTS_DIR}/node_modules/.bin`;

const clientOf = (agent) => CLIENTS[agent] ?? SHORT_LIST[agent];

/** Points a client at the mock model, in the sandbox's home. It is not wired yet. */
export function configure(box, agent, model) {
  const path = [BIN, dirname(box.program), dirname(findProgram("node")), "/usr/bin", "/bin"];
  if (SHORT_LIST[agent]) path.splice(2, 0, `${NODE_DIR}/bin`);
  Object.assign(
    box.env,
    { PATH: path.join(":"), LANG: "C.UTF-8" },
    clientOf(agent).configure(box, model.url),
  );
}

/** A test in which a real client, wired by `cleat install`, talks to the mock model. */
export function clientTest(agent, name, body) {
  test(`${agent}: ${name}`, async (box, t) => {
    using model = new MockModel();
    const client = clientOf(agent);
    const program = `${BIN}/${agent}`;
    await box.initRepo();
    configure(box, agent, model);
    await box.ok(["install", agent]);
    const command = (prompt, id, extra = []) => [program, ...client.headless(prompt, id), ...extra];
    const options = () => ({ ...box.options(), signal: AbortSignal.timeout(120_000) });
    await body({
      box,
      model,
      t,
      say: (...call) => check(command(...call), options()),
      /** Runs the client with just these arguments, and lets it fail. */
      attempt: (args) => exec([program, ...args], options()),
      open: (name, prompt, ...more) =>
        exec([
          box.program,
          "open",
          name,
          "--agent",
          agent,
          `--prompt=${prompt}`,
          ...more,
          "--",
          ...client.flags ?? [],
        ], options()),
      spawn(...call) {
        const args = command(...call).slice(1);
        return box.own(
          new Deno.Command(program, { args, ...options(), stdin: "null", stdout: "null" }).spawn(),
        );
      },
    });
    equal(box.log, "");
  });
}
