// `doctor` calls the wiring broken exactly when the real client runs no hook.
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { readBytes } from "../../lib/system/files.ts";
import { deepEqual, equal } from "../support/assert.js";
import { CLIENTS } from "./clients.js";
import { BIN, clientTest } from "./rig.js";

const RUNS = true;
const SILENT = false;

const bom = (text) => `\ufeff${text}`;
const crlf = (text) => text.replaceAll("\n", "\r\n");
const comment = (text) => `// mine\n${text}`;
const trailingComma = (text) => text.replace(/\s*\}\s*$/, ",\n}\n");
const truncated = (text) => text.slice(0, text.length / 2);
const utf16 = (text) => Buffer.from(bom(text), "utf16le");
const json = (change) => (text) => {
  const value = JSON.parse(text || "{}");
  change(value);
  return JSON.stringify(value);
};
const set = (fields) => json((value) => Object.assign(value, fields));
const prepend = (line) => (text) => `${line}\n${text}`;
const replace = (from, to) => (text) => text.replaceAll(from, to);
const group = (fields) => ({ hooks: [{ type: "command", command: "true", ...fields }] });
const moved = (from, to) => ({
  [to]: (_text, box) => Deno.readTextFileSync(pathOf(box, from)),
  [from]: () => "{}",
});

function pathOf(box, name) {
  return name.startsWith("~") ? box.home + name.slice(1) : `${box.project}/${name}`;
}

/** Asks Codex for the key and hash of each hook, and records them as its dialog would. */
async function approveInCodex(box) {
  const options = { ...box.options(), stdin: "piped", stdout: "piped", stderr: "null" };
  const server = box.own(
    new Deno.Command(`${BIN}/codex`, { args: ["app-server"], ...options }).spawn(),
  );
  const writer = server.stdin.getWriter();
  const send = (message) => writer.write(new TextEncoder().encode(`${JSON.stringify(message)}\n`));
  await send({ id: 1, method: "initialize", params: { clientInfo: { name: "t", version: "1" } } });
  await send({ id: 2, method: "hooks/list", params: { cwds: [box.project] } });
  for await (const line of createInterface(Readable.fromWeb(server.stdout))) {
    const { id, result } = JSON.parse(line);
    if (id !== 2) continue;
    const tables = result.data[0].hooks.map(({ key, currentHash }) =>
      `[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`
    );
    const path = `${box.home}/.codex/config.toml`;
    const [settings] = Deno.readTextFileSync(path).split("[hooks.state");
    box.write(path, settings + tables.join(""));
    break;
  }
  await writer.close();
  await server.status;
}

const CLAUDE = "~/.claude/settings.json";
const CODEX = "~/.codex/hooks.json";
const CODEX_TOML = "~/.codex/config.toml";
const GEMINI = "~/.gemini/settings.json";
const COPILOT = "~/.copilot/hooks/cleat.json";
const PLUGIN = "~/.config/opencode/plugins/cleat.js";
const OPENCODE = "~/.config/opencode/opencode.json";

/** For each client: a variant's name, whether a hook runs, the change to each file, and a last step. */
const VARIANTS = {
  claude: [
    ["UTF-16", RUNS, { [CLAUDE]: utf16 }],
    ["a byte-order mark", RUNS, { [CLAUDE]: bom }],
    ["an unknown key", RUNS, { [CLAUDE]: set({ mine: 1 }) }],
    ["a comment", SILENT, { [CLAUDE]: comment }],
    ["a trailing comma", SILENT, { [CLAUDE]: trailingComma }],
    ["disableAllHooks", SILENT, { [CLAUDE]: set({ disableAllHooks: true }) }],
    ["disabled by the local settings", SILENT, {
      ".claude/settings.local.json": set({ disableAllHooks: true }),
    }],
    ["disabled, but enabled by the local settings", RUNS, {
      [CLAUDE]: set({ disableAllHooks: true }),
      ".claude/settings.local.json": set({ disableAllHooks: false }),
    }],
    ["disabled, and enabled only by the shared settings", SILENT, {
      [CLAUDE]: set({ disableAllHooks: true }),
      ".claude/settings.json": set({ disableAllHooks: false }),
    }],
    ["disabled by a file that it ignores", RUNS, {
      ".claude/settings.json": () => comment('{"disableAllHooks": true}'),
    }],
    ["another hook's timeout as text", RUNS, {
      [CLAUDE]: json(({ hooks }) => hooks.Stop.push(group({ timeout: "5" }))),
    }],
    ["every timeout as text", SILENT, {
      [CLAUDE]: replace(/"timeout": (\d+)/g, '"timeout": "$1"'),
    }],
    ["a setting of the wrong type", SILENT, { [CLAUDE]: set({ cleanupPeriodDays: "30" }) }],
  ],
  codex: [
    ["CRLF, and a byte-order mark in the TOML", RUNS, {
      [CODEX]: crlf,
      [CODEX_TOML]: (text) => bom(crlf(text)),
    }],
    ["a description, minified", RUNS, { [CODEX]: set({ description: "mine" }) }],
    ["a byte-order mark", SILENT, { [CODEX]: bom }],
    ["a comment", SILENT, { [CODEX]: comment }],
    ["a trailing comma", SILENT, { [CODEX]: trailingComma }],
    ["an unknown key", SILENT, { [CODEX]: set({ version: 1 }) }],
    ["another hook's timeout as text", SILENT, {
      [CODEX]: json(({ hooks }) => hooks.Stop.push(group({ timeout: "5" }))),
    }],
    ["another hook of an unknown type", SILENT, {
      [CODEX]: json(({ hooks }) => hooks.Stop.push(group({ type: "http" }))),
    }],
    ["an unknown event", RUNS, { [CODEX]: json(({ hooks }) => hooks.Mine = 1) }],
    ["features.hooks = false", SILENT, { [CODEX_TOML]: prepend("features.hooks = false") }],
    ["the feature's old name", SILENT, { [CODEX_TOML]: prepend("features.codex_hooks = false") }],
    ["disabled by the project", SILENT, {
      ".codex/config.toml": prepend("[features]\nhooks = false"),
    }],
    ["broken TOML", SILENT, { [CODEX_TOML]: prepend("model =") }],
    ["no approval", SILENT, { [CODEX_TOML]: (text) => text.split("[hooks.state")[0] }],
    ["approved, but switched off", SILENT, {
      [CODEX_TOML]: replace("trusted_hash", "enabled = false\ntrusted_hash"),
    }],
    ["a timeout changed since the approval", SILENT, {
      [CODEX]: replace(/"timeout": \d+/g, '"timeout": 2'),
    }],
    ["a group put ahead since the approval", SILENT, {
      [CODEX]: json(({ hooks }) => Object.values(hooks).forEach((list) => list.unshift(group()))),
    }],
    ["approved in a trusted project", RUNS, {
      [CODEX_TOML]: String,
      ...moved(CODEX, ".codex/hooks.json"),
    }, approveInCodex],
    ["approved in a project that is then untrusted", SILENT, {
      [CODEX_TOML]: String,
      ...moved(CODEX, ".codex/hooks.json"),
    }, async (box) => {
      await approveInCodex(box);
      spoil(box, { [CODEX_TOML]: replace('"trusted"', '"untrusted"') });
    }],
    ["approved with every optional field", RUNS, {
      [CODEX_TOML]: String,
      [CODEX]: json(({ hooks }) =>
        Object.values(hooks).forEach(([first], i) => {
          first.matcher = "*";
          const timeout = i % 2 ? 60 : undefined;
          Object.assign(first.hooks[0], {
            timeout,
            commandWindows: "x",
            statusMessage: "é",
            additionalContextLimit: 99,
          });
        })
      ),
    }, approveInCodex],
  ],
  gemini: [
    ["a comment", RUNS, { [GEMINI]: comment }],
    ["a byte-order mark", SILENT, { [GEMINI]: bom }],
    ["a trailing comma", SILENT, { [GEMINI]: trailingComma }],
    ["a trailing comma in the project's settings", SILENT, {
      ".gemini/settings.json": () => '{"ui": {},}',
    }],
    ["hooksConfig.enabled = false", SILENT, { [GEMINI]: set({ hooksConfig: { enabled: false } }) }],
    ["disabled, but enabled by the project", RUNS, {
      [GEMINI]: set({ hooksConfig: { enabled: false } }),
      ".gemini/settings.json": set({ hooksConfig: { enabled: true } }),
    }],
    ["each command listed as disabled", SILENT, {
      [GEMINI]: json((settings) => {
        const disabled = Object.values(settings.hooks).map(([first]) => first.hooks[0].command);
        settings.hooksConfig = { disabled };
      }),
    }],
  ],
  copilot: [
    ["a byte-order mark", SILENT, { [COPILOT]: bom }],
    ["a comment", SILENT, { [COPILOT]: comment }],
    ["a trailing comma", SILENT, { [COPILOT]: trailingComma }],
    ["an unknown key, and no version", RUNS, { [COPILOT]: set({ mine: 1, version: undefined }) }],
    ["the version as text", SILENT, { [COPILOT]: set({ version: "1" }) }],
    ["every timeout as text", SILENT, {
      [COPILOT]: replace(/"timeoutSec": (\d+)/g, '"timeoutSec": "$1"'),
    }],
    ["disableAllHooks", SILENT, { [COPILOT]: set({ disableAllHooks: true }) }],
    ["disabled by the user's settings", RUNS, {
      "~/.copilot/settings.json": set({ disableAllHooks: true }),
    }],
    ["disabled by the project", SILENT, {
      ".github/copilot/settings.json": set({ disableAllHooks: true }),
    }],
    ["disabled by the project's Claude settings", SILENT, {
      ".claude/settings.json": set({ disableAllHooks: true }),
    }],
    ["wired in a trusted project", RUNS, moved(COPILOT, ".github/hooks/cleat.json")],
    ["wired in an untrusted project", SILENT, {
      ...moved(COPILOT, ".github/hooks/cleat.json"),
      "~/.copilot/config.json": () => "{}",
    }],
  ],
  opencode: [
    ["a byte-order mark and CRLF", RUNS, { [PLUGIN]: (text) => bom(crlf(text)) }],
    ["a comment and a trailing comma in the config", RUNS, {
      [OPENCODE]: (text) => comment(trailingComma(text)),
    }],
    ["an unknown key in the config", RUNS, { [OPENCODE]: set({ mine: 1 }) }],
    ["a truncated config", SILENT, { [OPENCODE]: truncated }],
    ["a truncated config in the project", SILENT, { "opencode.jsonc": () => "{" }],
    ["a truncated plugin", SILENT, { [PLUGIN]: truncated }],
    ["OPENCODE_PURE", SILENT, {}, (box) => box.env.OPENCODE_PURE = "1"],
  ],
};

/** Changes the files, and returns what puts them back. */
function spoil(box, changes) {
  const undo = Object.entries(changes).map(([name, change]) => {
    const path = pathOf(box, name);
    const before = readBytes(path);
    const after = change(new TextDecoder().decode(before), box);
    box.write(path, "");
    Deno.writeFileSync(path, Buffer.from(after));
    return () => before ? Deno.writeFileSync(path, before) : box.remove(path);
  });
  return () => undo.forEach((step) => step());
}

for (const [agent, variants] of Object.entries(VARIANTS)) {
  clientTest(agent, "doctor fails exactly when no hook runs", async ({ box, t, attempt }) => {
    const doctor = async () => JSON.parse((await box.run(["doctor", "--json"])).stdout);
    const args = CLIENTS[agent].headless("hello").filter((arg) => !arg.includes("hook-trust"));
    async function observe() {
      box.remove(box.state);
      const { ok, findings } = await doctor();
      const { stdout, stderr } = await attempt(args);
      const ran = (await doctor()).agents.some(({ lastEventAt }) => lastEventAt);
      return { ok, ran, findings, output: stdout + stderr };
    }
    if (agent === "codex") await approveInCodex(box);

    await t.step("a plain install runs, and draws no warning", async () => {
      const { ok, ran, output } = await observe();
      deepEqual({ ok, ran }, { ok: true, ran: true });
      const complaints = output.split("\n").filter((line) =>
        /hook|plugin|settings|cleat\.js/i.test(line) && !/^hook: \w+( Completed)?$/.test(line)
      );
      equal(complaints.join("\n"), "");
    });
    for (const [name, runs, changes, then] of variants) {
      await t.step(`${name}: ${runs ? "runs" : "no hook"}`, async () => {
        const restore = spoil(box, changes);
        try {
          await then?.(box);
          const { ok, ran, findings, output } = await observe();
          const seen = JSON.stringify({ ran, findings, output }, null, 2);
          deepEqual({ ran, ok }, { ran: runs, ok: runs }, seen);
        } finally {
          restore();
        }
      });
    }
  });
}
