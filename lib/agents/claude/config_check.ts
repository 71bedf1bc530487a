import * as z from "zod/mini";
import { resolve } from "../../system/path.ts";
import { lazy } from "../../system/schema.ts";
import {
  badTimeouts,
  type ConfigCheck,
  type ParsedSettings,
  parseSettings,
  refusal,
  type Setup,
  switchedOff,
} from "../config_check.ts";

/** One setting of the wrong type costs the whole file. Claude Code has many more than these. */
const commonSettings = lazy(() =>
  z.partial(z.object({
    model: z.string(),
    cleanupPeriodDays: z.number(),
    disableAllHooks: z.boolean(),
    env: z.object({}),
    statusLine: z.object({}),
    permissions: z.object({ allow: z.optional(z.array(z.unknown())) }),
  }))
);

function readSettings(path: string, { read }: Setup): ParsedSettings {
  const reading = parseSettings(path, read(path), ["byte-order mark"]);
  const issue = commonSettings().safeParse(reading.settings).error?.issues[0];
  return issue ? { path, settings: {}, flaw: `a bad value at ${issue.path.join(".")}` } : reading;
}

export const configCheck: ConfigCheck = {
  decode(bytes) {
    // Windows PowerShell writes little-endian UTF-16.
    const isUtf16 = bytes[0] === 0xff && bytes[1] === 0xfe;
    return new TextDecoder(isUtf16 ? "utf-16le" : "utf-8", { ignoreBOM: true }).decode(bytes);
  },
  problems(setup) {
    const [user, shared, local] = [
      resolve(setup.configDir, "settings.json"),
      resolve(setup.project, ".claude/settings.json"),
      resolve(setup.project, ".claude/settings.local.json"),
    ].map((path) => readSettings(path, setup));
    // A project's shared settings can turn hooks off, but not on again.
    const layers = shared.settings.disableAllHooks ? [user, shared, local] : [user, local];
    const rule = "Edit it until it is strict JSON, with settings of the right type";
    return [
      ...setup.files.map((path) => readSettings(path, setup)).flatMap((reading) => [
        ...refusal("Claude Code ignores", reading, rule),
        ...badTimeouts("Claude Code", reading, "timeout", setup),
      ]),
      ...switchedOff(layers, "disableAllHooks", true),
    ];
  },
};
