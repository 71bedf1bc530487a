// The tree of commands, and what the help says of each.
import { buildRouteMap, type Command, type RouteMap } from "@stricli/core";
import type { Context } from "./context.ts";

export type Route = Command<Context> | RouteMap<Context>;

export interface Item {
  brief: string;
  /** Absent for a switch. */
  placeholder?: string;
  required?: boolean;
  short?: string;
  mayBeBare?: boolean;
}

export interface Page {
  brief: string;
  details?: string;
  examples: string[];
  /** Forms of the call. Flags that none of them has are added to the first. */
  usage?: string[];
  flags?: Record<string, Item>;
  args?: Item[];
  variadic?: boolean;
  /** A group's commands, under their headings. */
  sections?: Record<string, Record<string, Route>>;
  aliases?: Record<string, string>;
}

const pages = new Map<Route, Page>();

export function withPage<T extends Route>(route: T, page: Page): T {
  pages.set(route, page);
  return route;
}

export function pageOf(route: Route): Page {
  return pages.get(route)!;
}

export function routesOf({ sections = {} }: Page): Record<string, Route> {
  return Object.assign({}, ...Object.values(sections));
}

export function group(page: Page): RouteMap<Context> {
  const { brief, aliases } = page;
  return withPage(buildRouteMap({ routes: routesOf(page), aliases, docs: { brief } }), page);
}

/** Follows the words as far as they name commands. */
export function follow(
  root: Route,
  words: string[],
): { page: Page; path: string[]; rest: string[] } {
  let page = pageOf(root);
  const path: string[] = [];
  for (const word of words) {
    const { aliases = {} } = page;
    const [routes, name] = [routesOf(page), Object.hasOwn(aliases, word) ? aliases[word] : word];
    if (!Object.hasOwn(routes, name)) break;
    page = pageOf(routes[name]);
    path.push(name);
  }
  return { page, path, rest: words.slice(path.length) };
}
