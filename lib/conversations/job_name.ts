// What a job is called. `jobOf` is the form that lists print, and `JobText` reads any form back.
import { findCheckout, projectOf } from "../git/checkout.ts";
import { likelyFolder, namesakeOf, treeAround } from "../git/tree_paths.ts";
import { ifReadable } from "../system/error.ts";
import { exists } from "../system/files.ts";
import { basename, dirname, isInside, realPath, resolve } from "../system/path.ts";
import type { Episode } from "./episodes/episode.ts";

export interface Place {
  project: string;
  /** The worktree, unless that is the main checkout. */
  tree?: string;
}

function readPlace(cwd: string): Place {
  const { root, gitDir } = findCheckout(cwd) ?? {};
  const tree = treeAround(cwd);
  // Of a workspace that was removed, or cut off by its project's move, only the path tells.
  if (tree && !(root && isInside(root, tree) && exists(gitDir!))) {
    return { project: namesakeOf(dirname(dirname(tree)))!, tree };
  }
  const project = projectOf(cwd);
  return { project, tree: root === project ? undefined : root };
}

/** The project and worktree of a directory, also of one whose workspace has been removed. */
export function placeOf(cwd: string): Place {
  return ifReadable(() => readPlace(cwd)) ?? { project: cwd };
}

/** `shop/fix-auth`, or `shop` for what has no name of its own. */
export function qualified(project: string, own?: string | null): string {
  return (basename(project) || project) + (own ? `/${own}` : "");
}

/** The project, and the conversation's name or else its worktree's: `shop/fix-auth`. */
export function jobOf({ cwd, name }: Pick<Episode, "cwd" | "name">): string | null {
  return cwd ? jobAt(placeOf(cwd), name) : name;
}

export function jobAt({ project, tree }: Place, name: string | null): string {
  return qualified(project, name ?? (tree && basename(tree)));
}

/** A folder cannot hold the slash of `feat/login`. */
export function folderName(name: string): string {
  return name.replaceAll("/", "+");
}

/** `shop/fix` is a job, unless it is the way to a checkout from `cwd`. */
export function isPath(text: string, cwd: string | undefined): boolean {
  return /^(\.\.?($|[\\/])|[\\/]|\w:[\\/])/.test(text) ||
    (text.includes("/") && !!cwd && !!ifReadable(() => exists(resolve(cwd, text, ".git"))));
}

/** What a user has typed for a job, in the folder where they typed it. */
export class JobText {
  readonly text: string;
  /** The project that the user is in. */
  readonly project: string | undefined;
  /** The place that the text names, if it is a path. */
  readonly place: Place | undefined;
  readonly #isBareNameHere: boolean;

  /** With `isBareNameHere`, a name alone is never that of another project's job. */
  constructor(
    text: string,
    cwd: string | undefined,
    { isBareNameHere = false, project }: { isBareNameHere?: boolean; project?: string } = {},
  ) {
    this.text = text;
    this.#isBareNameHere = isBareNameHere;
    this.project = project ?? (cwd && projectOf(cwd));
    this.place = cwd && isPath(text, cwd) ? placeOf(realPath(resolve(cwd, text))) : undefined;
  }

  /** The names that the text may hold: itself, and what follows `project/`. */
  get names(): string[] {
    const { text } = this;
    return [...new Set([text, text.slice(text.indexOf("/") + 1)])];
  }

  /** Whether the text is the name or the path of a workspace that the user's project has. */
  get namesTreeHere(): boolean {
    const { project, place, text } = this;
    const tree = place
      ? place.tree
      : project && `${likelyFolder(project)}/cleat/${folderName(text)}`;
    return !!tree && !!ifReadable(() => exists(`${tree}/.git`));
  }

  /** Whether the text is this name, alone or after its project. */
  isName(project: string, name: string): boolean {
    if (this.text === name) return !this.#isBareNameHere || project === this.project;
    return this.isPrinted(qualified(project, name));
  }

  /** Whether the text is this worktree's name or path. */
  isTree({ project, tree }: Place): boolean {
    if (this.place) return this.place.project === project && this.place.tree === tree;
    if (!tree) return false;
    const name = basename(tree);
    // `feat/login` is the name of the folder `feat+login`, and the board shows its branch.
    const branch = `${basename(dirname(tree))}/${name}`;
    return [name, name.replaceAll("+", "/"), branch].some((each) => this.isName(project, each));
  }

  /** A table cuts the start off a job that is too long for its column. */
  isPrinted(job: string): boolean {
    const { text } = this;
    return text === job || (/^…./.test(text) && job.endsWith(text.slice(1)));
  }

  /** Those of `found` that are in the user's project, if any are. */
  nearest<T extends { project: string }>(found: T[]): T[] {
    const here = found.filter(({ project }) => project === this.project);
    return here.length ? here : found;
  }
}
