import { parse, TomlError } from "smol-toml";
import * as z from "zod/mini";
import { readText } from "../../system/files.ts";
import { sha256Hex } from "../../system/hash.ts";
import { projectOf } from "../../git/checkout.ts";
import { basename, dirname, realPath, resolve } from "../../system/path.ts";
import { isObject, lazy } from "../../system/schema.ts";
import { shellOf } from "../../system/shell.ts";
import {
  type Approval,
  type ConfigCheck,
  type ConfigProblem,
  type ParsedSettings,
  parseSettings,
  refusal,
  type Setup,
  switchedOff,
  untrusted,
  valueAt,
} from "../config_check.ts";

const TAKE_CONTEXT = [
  "PreToolUse",
  "PostToolUse",
  "SessionStart",
  "UserPromptSubmit",
  "SubagentStart",
];
const TAKE_NO_MATCHER = ["UserPromptSubmit", "Stop", "Interrupt"];
const SHORT_LIVED = ["SessionEnd", "Interrupt"];
const EVENTS = [
  ...new Set([...TAKE_CONTEXT, ...TAKE_NO_MATCHER, ...SHORT_LIVED]),
  "PermissionRequest",
  "PreCompact",
  "PostCompact",
  "SubagentStop",
];
const DEFAULT_CONTEXT_LIMIT = 2500;

/** One bad field, in any tool's hook, costs the whole file. */
const hooksFile = lazy(() => {
  const text = z.nullish(z.string());
  const count = z.nullish(z.int().check(z.gte(0)));
  const handler = z.discriminatedUnion("type", [
    z.object({
      type: z.literal("command"),
      command: z.string(),
      commandWindows: text,
      timeout: count,
      async: z.optional(z.boolean()),
      statusMessage: text,
      additionalContextLimit: count,
    }),
    z.object({ type: z.literal(["prompt", "agent", "mcp_tool"]) }),
  ]);
  const group = z.object({ matcher: text, hooks: z.optional(z.array(handler)) });
  const groups = z.optional(z.array(group));
  const hooks = z.object(Object.fromEntries(EVENTS.map((event) => [event, groups])));
  return { handler, group, file: z.strictObject({ description: text, hooks: z.optional(hooks) }) };
});

type Handler = Extract<z.infer<ReturnType<typeof hooksFile>["handler"]>, { type: "command" }>;
type Group = z.infer<ReturnType<typeof hooksFile>["group"]>;
type Hook = Omit<Approval, "status">;

function snakeCase(event: string): string {
  return event.replace(/\B[A-Z]/g, "_$&").toLowerCase();
}

function commandOf({ command, commandWindows }: Handler): string {
  return shellOf() === "powershell" ? commandWindows ?? command : command;
}

/** Codex hashes a handler as it will run it, in JSON with sorted keys and no absent field. */
function hashOf(event: string, { matcher }: Group, handler: Handler): string {
  const { timeout, additionalContextLimit: limit } = handler;
  const seconds = SHORT_LIVED.includes(event) ? Math.min(timeout ?? 1, 3) : timeout ?? 600;
  const hasLimit = TAKE_CONTEXT.includes(event) && limit !== DEFAULT_CONTEXT_LIMIT;
  const identity = {
    event_name: snakeCase(event),
    hooks: [{
      additionalContextLimit: hasLimit ? limit : null,
      async: handler.async ?? false,
      command: commandOf(handler),
      statusMessage: handler.statusMessage,
      timeout: Math.max(seconds, 1),
      type: "command",
    }],
    matcher: TAKE_NO_MATCHER.includes(event) ? null : matcher,
  };
  return `sha256:${sha256Hex(JSON.stringify(identity, (_key, value) => value ?? undefined))}`;
}

function readHooks(path: string, text: string | undefined): ParsedSettings & { hooks: Hook[] } {
  const reading = parseSettings(path, text);
  const { success, data, error } = hooksFile().file.safeParse(reading.settings);
  if (!success) {
    const [issue] = error.issues;
    const flaw = issue.code === "unrecognized_keys"
      ? `the unknown key "${issue.keys[0]}"`
      : `a bad value at ${issue.path.join(".")}`;
    return { ...reading, flaw, hooks: [] };
  }
  const hooks = Object.entries(data.hooks ?? {}).flatMap(([event, groups = []]) =>
    groups.flatMap((group, i) =>
      (group.hooks ?? []).flatMap((handler, j) =>
        handler.type !== "command" ? [] : {
          event,
          command: commandOf(handler),
          place: `${snakeCase(event)}:${i}:${j}`,
          hash: hashOf(event, group, handler),
        }
      )
    )
  );
  return { ...reading, hooks };
}

function readToml(folder: string): ParsedSettings {
  const path = resolve(folder, "config.toml");
  try {
    return { path, settings: parse(readText(path) ?? "", { integersAsBigInt: "asNeeded" }) };
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    return { path, settings: {}, flaw: `a syntax error at line ${error.line}` };
  }
}

type Status = Approval["status"];

function statusOf({ place, hash }: Hook, path: string, { settings }: ParsedSettings): Status {
  const states = valueAt(settings, "hooks", "state");
  // Codex may have reached the file through other links, or with other slashes.
  const [, alike] =
    Object.entries(isObject(states) ? states : {}).find(([key]) =>
      key.endsWith(`:${place}`) && isSameFile(key.slice(0, -place.length - 1), path)
    ) ?? [];
  const state = valueAt(states, `${path}:${place}`) ?? alike;
  if (valueAt(state, "enabled") === false) return "disabled";
  const trusted = valueAt(state, "trusted_hash");
  if (trusted === undefined) return "new";
  return trusted === hash ? "approved" : "changed";
}

function isSameFile(a: string, b: string): boolean {
  return resolve(realPath(dirname(a)), basename(a)) === resolve(realPath(dirname(b)), basename(b));
}

function unapproved(hooks: { event: string; status: Status }[]): ConfigProblem[] {
  const running = hooks.filter(({ status }) => status === "approved").map(({ event }) => event);
  const skipped = hooks.filter(({ event }) => !running.includes(event));
  const isPartial = running.length > 0;
  return [...Map.groupBy(skipped, ({ status }) => status)].map(([status, some]) => {
    const events = [...new Set(some.map(({ event }) => event))].join(", ");
    const which = `cleat's hooks${some.length < hooks.length ? ` on ${events}` : ""}`;
    if (status === "disabled") {
      const fix = "Start `codex`, and turn them on under /hooks";
      return { code: "hooks_disabled", message: `Codex has ${which} turned off`, fix, isPartial };
    }
    const message = status === "new"
      ? `Codex has no approval for ${which}, and skips them`
      : `Codex skips ${which}, which have changed or moved since their approval`;
    return {
      code: "not_approved",
      message,
      fix: "Start `codex` and approve the new hooks",
      isPartial,
    };
  });
}

function problems(setup: Setup): ConfigProblem[] {
  const { configDir, project, files, read, runsCleat } = setup;
  const user = readToml(configDir);
  const isTrusted =
    [project, projectOf(project)].map((dir) =>
      valueAt(user.settings, "projects", dir, "trust_level")
    ).find(Boolean) === "trusted";
  const layers = isTrusted ? [user, readToml(resolve(project, ".codex"))] : [user];
  const readings = files.map((path) => readHooks(path, read(path)));
  const ours = readings.flatMap(({ path, hooks }) =>
    hooks.filter(({ command }) => runsCleat(command))
      .map((hook) => ({ event: hook.event, status: statusOf(hook, path, user) }))
  );
  const rule = "Edit it until it is strict JSON, with no keys but `description` and valid `hooks`";
  const hasNewName = layers.some(({ settings }) =>
    valueAt(settings, "features", "hooks") !== undefined
  );
  return [
    ...layers.flatMap((layer) => refusal("Codex does not start with", layer, "Repair the file")),
    ...readings.flatMap((reading) => refusal("Codex ignores", reading, rule)),
    ...switchedOff(layers, hasNewName ? "features.hooks" : "features.codex_hooks", false),
    ...user.flaw ? [] : unapproved(ours),
    ...user.flaw || isTrusted ? [] : untrusted("Codex", setup),
  ];
}

export const configCheck: ConfigCheck = {
  problems,
  approvals(configDir, path, text) {
    const user = readToml(configDir);
    return readHooks(path, text).hooks.map((hook) => ({
      ...hook,
      status: statusOf(hook, path, user),
    }));
  },
  moreHooks(configDir) {
    const { path, settings: { hooks } } = readToml(configDir);
    return {
      path,
      text: JSON.stringify({ hooks }, (_, value) => typeof value === "bigint" ? 0 : value),
    };
  },
  advice(configDir) {
    const { path, settings } = readToml(configDir);
    if (valueAt(settings, "features", "daemon_auto_start") === false) return undefined;
    return {
      code: "shared_daemon",
      message:
        "Under its daemon, a Codex that `cleat open` did not start hides /clear and a closed pane",
      fix: `Set features.daemon_auto_start = false in ${path}, and stop a daemon that runs`,
    };
  },
};
