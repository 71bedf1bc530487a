// What the real clients do with these files is shown in tests/clients/wiring.e2e.js.
import { deepEqual, equal, match } from "../support/assert.js";
import { requireAdapter } from "../../lib/agents/all.ts";
import { test } from "../support/box.js";

const CODEX_HOOKS = {
  "hooks": {
    "PreToolUse": [{
      "matcher": "Bash",
      "hooks": [{
        "type": "command",
        "command": "tool",
        "commandWindows": "tool",
        "statusMessage": "é",
        "additionalContextLimit": 99,
      }],
    }],
    "Stop": [{
      "matcher": "x",
      "hooks": [{
        "type": "command",
        "command": "tool",
        "async": true,
        "timeout": 0,
        "additionalContextLimit": 99,
      }],
    }],
    "SessionEnd": [{ "hooks": [{ "type": "command", "command": "tool", "timeout": 60 }] }],
  },
};
/** As Codex 0.177.3 lists them. */
const CODEX_HASHES = {
  "pre_tool_use:0:0": "sha256:9f963c388a36602abfa059802f07fdfbb7eec9b1e3a6d3ee15e862da6750215b",
  "session_end:0:0": "sha256:4bfb27cc1b66ca47c6a085357da71f0f2ca6bb8bc92bacc3433a8d5fac02a400",
  "stop:0:0": "sha256:460017f64c01a49a316c85ee6283d9a1e200ce8399477dc18b8fdd1261eedda3",
};
const OURS = { type: "command", command: "tool" };
const OFF = { disableAllHooks: true };
const ON = { disableAllHooks: false };
const hooks = (...handlers) => ({ hooks: { Stop: [{ hooks: handlers }] } });
const approvals = (path, hashes = CODEX_HASHES) =>
  Object.entries(hashes).map(([place, hash]) =>
    `[hooks.state.'${path}:${place}']\ntrusted_hash = "${hash}"\n`
  ).join("");

/** The problems with `files`, of which the first is wired. Paths start with user/ or project/. */
function problems(box, agent, files, env = {}) {
  const root = `${box.root}/checked`;
  box.remove(root);
  const texts = new Map(
    Object.entries(files).map((
      [name, value],
    ) => [
      `${root}/${name}`,
      typeof value === "string" ? value.replaceAll("ROOT", root) : JSON.stringify(value),
    ]),
  );
  texts.forEach((text, path) => box.write(path, text));
  return requireAdapter(agent).configCheck.problems({
    configDir: `${root}/user`,
    project: `${root}/project`,
    env: (name) => env[name],
    files: [...texts.keys()].slice(0, 1),
    read: (path) => texts.get(path),
    runsCleat: (command) => command === "tool",
  }).map(({ code, message, isPartial }) => `${isPartial ? "partly " : ""}${code}: ${message}`);
}

/** Each case is some files, and the one problem with them if there is one. */
function checkTest(agent, name, cases) {
  test(`${agent}: ${name}`, (box) => {
    for (const [files, expected, env] of cases) {
      const found = problems(box, agent, files, env);
      equal(found.length, expected ? 1 : 0, JSON.stringify({ files, found }));
      if (expected) match(found[0], expected);
    }
  });
}

const user = (value) => ({ "user/settings.json": value });

checkTest(
  "claude",
  "a file must be strict JSON of the right types, and the strongest switch counts",
  [
    [user('\ufeff{"url": "https://a//b,}"}')],
    [user("{\n// mine\n}"), /^bad_config.*a comment at line 2/],
    [user('{"a": 1,}'), /^bad_config.*a trailing comma/],
    [user({ cleanupPeriodDays: "30" }), /^bad_config.*cleanupPeriodDays/],
    [user({ env: [] }), /^bad_config.*env/],
    [user(hooks({ ...OURS, timeout: "5" })), /^bad_config.*timeout is text/],
    [user(hooks(OURS, { ...OURS, timeout: "5" })), /^partly bad_config/],
    [user(hooks(OURS, { command: "other", timeout: "5" }))],
    [{ ...user({}), "project/.claude/settings.json": OFF }, /^hooks_disabled/],
    [{ ...user({}), "project/.claude/settings.local.json": OFF }, /settings.local.json/],
    [{ ...user({}), "project/.claude/settings.json": '{"disableAllHooks": true,}' }],
    [{ ...user(OFF), "project/.claude/settings.json": ON }, /^hooks_disabled.*user/],
    [{ ...user(OFF), "project/.claude/settings.local.json": ON }],
  ],
);

checkTest("gemini", "both files must parse, with comments at most, and leave the hooks on", [
  [user("// mine\n{}")],
  [user("\ufeff{}"), /^bad_config.*byte-order mark/],
  [{ ...user({}), "project/.gemini/settings.json": '{"a": 1,}' }, /^bad_config.*project/],
  [{ ...user({}), "project/.gemini/settings.json": "[]" }, /^bad_config.*not an object/],
  [user({ hooksConfig: { enabled: false } }), /^hooks_disabled/],
  [user({ ...hooks(OURS), hooksConfig: { disabled: ["tool"] } }), /^hooks_disabled/],
  [user({ ...hooks(OURS), hooksConfig: { disabled: ["other"] } })],
]);

const copilot = (value) => ({ "user/hooks/cleat.json": value });
const TRUSTED = { "user/config.json": '// managed\n{"trustedFolders": ["ROOT/project"]}' };

checkTest(
  "copilot",
  "the file must be strict JSON of version 1, and only a trusted project counts",
  [
    [copilot({ mine: 1 })],
    [copilot("\ufeff{}"), /^bad_config/],
    [copilot({ version: "1" }), /^bad_config.*the version "1"/],
    [copilot({ hooks: { agentStop: [{ bash: "tool", timeoutSec: "5" }] } }), /^bad_config/],
    [copilot(OFF), /^hooks_disabled/],
    [{ ...copilot({}), "project/.github/copilot/settings.json": OFF }],
    [{ ...copilot({}), ...TRUSTED, "project/.claude/settings.json": OFF }, /^hooks_disabled/],
    [{ "project/.github/hooks/cleat.json": {} }, /^not_approved.*does not trust/],
    [{ "project/.github/hooks/cleat.json": {}, ...TRUSTED }],
  ],
);

const SOURCE = requireAdapter("opencode").wiring.source;
const PLUGIN = { "user/plugins/cleat.js": SOURCE };

checkTest("opencode", "its config must parse, and the plugin be whole and allowed", [
  [{ ...PLUGIN, "user/opencode.json": '\ufeff// mine\n{"a": 1,}' }],
  [{ ...PLUGIN, "project/opencode.jsonc": "{" }, /^bad_config.*syntax error/],
  [{ "user/plugins/cleat.js": SOURCE.slice(0, -20) }, /^bad_config.*lost its end/],
  [PLUGIN, /^hooks_disabled/, { OPENCODE_PURE: "1" }],
]);

const APPROVED = approvals("ROOT/user/hooks.json");
const TRUST = "projects.'ROOT/project'.trust_level = 'trusted'\n";
const codex = (toml, file = CODEX_HOOKS) => ({ "user/hooks.json": file, "user/config.toml": toml });

checkTest("codex", "the file must fit its schema, and the feature be on", [
  [codex(APPROVED, { ...CODEX_HOOKS, description: "mine" })],
  [codex(APPROVED, { ...CODEX_HOOKS, version: 1 }), /^bad_config.*unknown key "version"/],
  [codex(APPROVED, hooks({ ...OURS, timeout: "5" })), /^bad_config.*Stop.0.hooks.0.timeout/],
  [codex("\nmodel ="), /^bad_config.*config.toml.*line 2/],
  [codex(`${APPROVED}[features]\nhooks = false`), /^hooks_disabled/],
  [codex(`features = { codex_hooks = false }\n${APPROVED}`), /^hooks_disabled/],
  [codex(`# features.hooks = false\n${APPROVED}`)],
  [{ ...codex(APPROVED), "project/.codex/config.toml": "features.hooks = false" }],
  [
    { ...codex(TRUST + APPROVED), "project/.codex/config.toml": "features.hooks = false" },
    /^hooks_disabled/,
  ],
]);

checkTest("codex", "an approval holds for one file, one position and one hash", [
  [codex(""), /^not_approved.*no approval/],
  [codex(approvals("ROOT/other/hooks.json")), /^not_approved.*no approval/],
  [codex(approvals("ROOT/other/../user/hooks.json"))],
  [codex(APPROVED.replaceAll(":0:0", ":1:0")), /^not_approved.*no approval/],
  [codex(APPROVED.replaceAll("sha256:", "sha256:0")), /^not_approved.*changed or moved/],
  [codex(APPROVED.replace("sha256:", "sha256:0")), /^partly not_approved.*on PreToolUse,/],
  [codex(APPROVED.replaceAll("trusted_", "enabled = false\ntrusted_")), /^hooks_disabled/],
  [{
    "project/.codex/hooks.json": CODEX_HOOKS,
    "user/config.toml": approvals("ROOT/project/.codex/hooks.json"),
  }, /^not_approved.*does not trust/],
]);

test("codex: the daemon's setting counts only in the features table", (box) => {
  const advised = [
    "[features]\ndaemon_auto_start = false",
    "[other]\ndaemon_auto_start = false",
    "=",
  ].map((toml) => {
    box.write(`${box.home}/config.toml`, toml);
    return requireAdapter("codex").configCheck.advice(box.home)?.code;
  });
  deepEqual(advised, [undefined, "shared_daemon", "shared_daemon"]);
});
