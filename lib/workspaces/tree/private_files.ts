import { walk } from "../../system/disk.ts";
import { exists, fileInfo, readBytes, readText, writeAtomic } from "../../system/files.ts";
import { dirname, isInside, realPath } from "../../system/path.ts";
import type { Tree } from "../../git/admin.ts";
import { encodeNames } from "../../git/file_names.ts";
import type { Git } from "../../git/git.ts";

// Ignored files such as `.env` never go into git. They are copied as files.

/** The files that cleat has put into the tree. They stay private even if its .gitignore misses them. */
export function copiedFiles({ admin }: Tree): string[] {
  return readText(`${admin}/cleat-copied`)?.split("\0").filter(Boolean) ?? [];
}

export function noteCopied(tree: Tree, files: string[]): void {
  if (files.length) {
    writeAtomic(
      `${tree.admin}/cleat-copied`,
      [...new Set([...copiedFiles(tree), ...files])].join("\0"),
    );
  }
}

export const INCLUDE_FILE = ".worktreeinclude";

/** Git takes a file with bare CR line ends for one line, and finds nothing in Windows PowerShell's UTF-16. */
function exclusions(rules: string): string[] {
  const bytes = readBytes(rules);
  const isUtf16 = bytes?.[0] === 0xff && bytes[1] === 0xfe;
  const text = new TextDecoder(isUtf16 ? "utf-16le" : "utf-8").decode(bytes);
  if (!isUtf16 && !/\r(?!\n)/.test(text)) return [`--exclude-from=${rules}`];
  return text.split(/[\r\n]+/).filter((line) => !line.startsWith("#")).map((line) =>
    `--exclude=${line.trimEnd()}`
  );
}

/** The files of git's checkout that it ignores, and that the first of `holders`' rules name. */
export async function includedIn(git: Git, ...holders: string[]): Promise<string[]> {
  const rules = holders.map((folder) => `${folder}/${INCLUDE_FILE}`).find(exists);
  if (!rules) return [];
  const matching = await git.list([
    "ls-files",
    "-z",
    "--others",
    "--ignored",
    ...exclusions(rules),
  ]);
  if (!matching.length) return [];
  // The prefix keeps a name that starts with a colon from being read as pathspec magic.
  const input = encodeNames(matching.map((file) => `./${file}`));
  const ignored = await git.ask(["check-ignore", "-z", "--stdin"], { input }) ?? "";
  return ignored.split("\0").filter(Boolean).map((file) => file.slice(2));
}

export function filesBelow(top: string): string[] {
  return [...walk(top)].flatMap(({ folder, entries = [] }) =>
    entries.filter(({ isFile }) => isFile).map(({ name }) => folder ? `${folder}/${name}` : name)
  );
}

/** Copies a plain file with its mode, unless a link would lead it out of `to`. */
export function copyPlain(from: string, to: string, file: string): boolean {
  const target = `${to}/${file}`;
  if (!fileInfo(`${from}/${file}`)?.isFile || !isInside(realPath(target), realPath(to))) {
    return false;
  }
  Deno.mkdirSync(dirname(target), { recursive: true });
  Deno.copyFileSync(`${from}/${file}`, target);
  return true;
}

export async function isCheckout(git: Git): Promise<boolean> {
  return exists(`${git.dir}/.git`) &&
    await git.run(["rev-parse", "--is-inside-work-tree"]) === "true";
}
