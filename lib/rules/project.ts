import { findCheckout, projectOf } from "../git/checkout.ts";
import { basename, dirname, isInside, realPath } from "../system/path.ts";
import { homeDir } from "../system/platform.ts";
import type { ProjectPath } from "./own_texts.ts";

/** The project that an agent works in: its checkout, and those of its worktrees that it has come to. */
export class Project {
  readonly start: ProjectPath;
  readonly #roots: Set<string>;
  #main?: string;

  private constructor(start: ProjectPath) {
    this.start = start;
    this.#roots = new Set([start.root]);
  }

  /** Outside git the project is the folder itself. The home, and all above it, is none. */
  static at(dir: string): Project | undefined {
    const path = realPath(dir);
    const home = homeDir();
    const root = [findCheckout(path)?.root ?? path, path].find((each) =>
      dirname(each) !== each && !(home && isInside(realPath(home), each))
    );
    return root ? new Project({ root, path }) : undefined;
  }

  get roots(): string[] {
    return [...this.#roots];
  }

  /** The roots and their git dirs, which for a worktree or a submodule lie elsewhere. */
  get readable(): string[] {
    return this.roots.flatMap((root) => {
      const checkout = findCheckout(root);
      return checkout?.root === root ? [root, checkout.gitDir] : [root];
    });
  }

  /** Finds a folder's checkout, which may add a root. It reads outside the project to do so. */
  admit(dir: string): ProjectPath | undefined {
    if (dir === this.start.path) return this.start;
    const path = realPath(dir);
    // A submodule or a repository inside a checkout is part of that.
    let checkout = findCheckout(path);
    while (checkout && !this.#roots.has(checkout.root)) {
      const { root } = checkout;
      if (projectOf(root) === (this.#main ??= projectOf(this.start.root))) this.#roots.add(root);
      else checkout = dirname(root) === root ? undefined : findCheckout(dirname(root));
    }
    return this.projectPathOf(path) ?? this.projectPathOf(dir);
  }

  /** Like `admit`, for a file. One that is a link counts where the link is. */
  admitFile(file: string): ProjectPath | undefined {
    const folder = this.admit(dirname(file));
    return folder && { root: folder.root, path: `${folder.path}/${basename(file)}` };
  }

  /** The innermost of the roots so far that holds `path`. */
  projectPathOf(path: string): ProjectPath | undefined {
    const [root] = this.roots.filter((each) => isInside(path, each))
      .sort((a, b) => b.length - a.length);
    return root ? { root, path } : undefined;
  }
}
