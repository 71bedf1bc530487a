import type { Git } from "../../git/git.ts";

/** Where a clone keeps its workspaces. All are real paths. */
export interface RepoPaths {
  /** The main checkout, or where there is none the git dir. */
  main: string;
  commonDir: string;
  /** Where a new workspace goes. */
  folder: string;
  /** Other folders that hold workspaces or trash of this clone, as after it was moved. */
  formerFolders: string[];
}

/** One clone, with what every step of the work on it needs. */
export interface Repository extends RepoPaths {
  /** Runs in the main checkout, which outlasts any worktree. */
  git: Git;
  /** Runs where the caller asked from. Its HEAD is the default base. */
  here: Git;
  /** The top of the checkout that the caller is in, if any. */
  checkout?: string;
  /** `owner/name`, from the origin URL or the folder. */
  repo: string;
  stateDir: string;
  /** Tells the user about a wait or a repair. */
  note(message: string): void;
}

export function foldersOf({ folder, formerFolders }: RepoPaths): string[] {
  return [folder, ...formerFolders];
}

function asSegment(text: string): string {
  return text.replace(/[^\w.+-]+/g, "-").replace(/^-+|^\.+$/, "").slice(0, 160) || "repo";
}

/** The last two parts of a URL's path, so that all clones agree whatever protocol they use. */
export function repoNameOf(url: string | undefined, folder: string): string {
  const path = url?.replace(/^[\w+]+:\/\/[^/]*|^[^/]*:(?!\/\/)/, "").replace(/[?#].*/, "") ?? "";
  const parts = (text: string) =>
    text.replace(/\/?\.git\/*$/, "").split(/[\\/]/).filter((part) => /[^.]/.test(part));
  const [name = "", owner = "local"] = (parts(path).length ? parts(path) : parts(folder)).reverse();
  return `${asSegment(owner)}/${asSegment(name)}`;
}
