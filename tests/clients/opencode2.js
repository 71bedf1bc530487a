// opencode 2 is the agent `opencode` too, and reads the same settings. Here it comes first on PATH.
import { endProcesses } from "../../lib/system/end_processes.ts";
import { readText } from "../../lib/system/files.ts";
import { until } from "../support/box.js";
import { Desk, INTERFACES } from "./interfaces.js";
import { BIN, clientTest } from "./rig.js";

const shell = (command) => ({ tool: "shell", input: { command } });
export const CALLS = {
  shell,
  read: (path) => ({ tool: "read", input: { path } }),
  write: (path) => ({ tool: "write", input: { path, content: "new\n" } }),
};

function freePort() {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return listener.addr.port;
}

async function endService(box) {
  const { pid } = JSON.parse(readText(`${box.home}/.local/state/opencode/service.json`) ?? "{}");
  await endProcesses((process) => process.pid === pid && process.command.includes(" --service"));
}

const HOME = /Build · m mock/;
const LOGO = /█▀▀█ █▀▀█/;
const RETRY_MS = 5000;

/** While its service starts, it may drop an Enter. */
function insistOnFirstPrompt(client) {
  client.type = async (text) => {
    delete client.type;
    await client.type(text);
    let pressedAt = Date.now();
    await until("the conversation's screen", async () => {
      if (!LOGO.test(await client.terminal.screen())) return true;
      if (Date.now() - pressedAt < RETRY_MS) return false;
      await client.press("Enter");
      pressedAt = Date.now();
    });
  };
}

/** Like `clientTest`. `start` opens its interface in a new window, and its service ends with the test. */
export function opencode2Test(name, body) {
  clientTest("opencode", `version 2: ${name}`, async ({ box, model, t, open }) => {
    const bin = `${box.root}/opencode2`;
    Deno.mkdirSync(bin);
    Deno.symlinkSync(`${BIN}/opencode2`, `${bin}/opencode`);
    box.env.PATH = `${bin}:${box.env.PATH}`;
    // By default every service wants the same port.
    box.write(`${box.home}/.config/opencode/service.json`, JSON.stringify({ port: freePort() }));
    await using desk = new Desk(box, model);
    async function start(line, screen = HOME) {
      const client = await desk.start("opencode", line, screen);
      client.ui = { ...INTERFACES.opencode, shell };
      if (screen === HOME) insistOnFirstPrompt(client);
      return client;
    }
    const askForShell = () => INTERFACES.opencode.prepare(box);
    try {
      await body({ box, model, t, open, start, askForShell });
    } finally {
      await desk.kill();
      await endService(box);
    }
  });
}
