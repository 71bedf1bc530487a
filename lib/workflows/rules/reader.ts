// What one agent loads itself in one project, given its settings.
import { parse } from "jsonc-parser";
import { ownRulesOf } from "../../agents/own_rules.ts";
import { isObject } from "../../base/schema.ts";
import type { Place, Reader } from "../../rules/own_texts.ts";
import type { Shelf } from "../../rules/shelf.ts";

const MAX_NAMES = 50;

/** The files that the agent's settings name, in these texts. Those outside the project are left out. */
export function namedIn(agent: string, settings: (string | undefined)[]): string[] {
  const { field = [] } = ownRulesOf(agent).settings ?? {};
  const values = settings.flatMap((text) =>
    field.reduce<unknown>((at, key) => isObject(at) ? at[key] : undefined, text && parse(text))
  );
  return values.filter((value): value is string =>
    typeof value === "string" && !/^$|^[~/]|:|(^|\/)\.\.(\/|$)/.test(value)
  ).slice(0, MAX_NAMES);
}

/** `byUser` is what the user's own settings name. A hook cannot read those, so its wiring tells it. */
export function readerOf(agent: string, shelf: Shelf, start: Place, byUser: string[]): Reader {
  const { loads, preloads, settings } = ownRulesOf(agent);
  const files = [...new Set([start.path, start.root])].flatMap((dir) =>
    settings?.projectFiles.map((file) => shelf.text(start.root, `${dir}/${file}`)) ?? []
  );
  const byProject = namedIn(agent, files);
  const named = settings?.overrides && byProject.length ? byProject : [...byUser, ...byProject];
  return { start, loads: loads(named), preloads: preloads?.(named) ?? [] };
}

/** The value of `--loads`. */
export function splitNames(list = ""): string[] {
  return list.split(/,(?![^{]*})/).filter(Boolean);
}
