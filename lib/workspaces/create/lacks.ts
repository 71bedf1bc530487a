// A fresh worktree has no dependencies and no `.env`. Its user hears of each once for a repository.
import { exists, fileInfo, readText, writeAtomic } from "../../system/files.ts";
import { basename } from "../../system/path.ts";
import { commandLine, quote } from "../../system/shell.ts";
import { someOf } from "../../system/text.ts";
import type { Repository } from "../clone/repository.ts";
import { sourcesOf } from "../tree/include.ts";
import { INCLUDE_FILE } from "../tree/private_files.ts";
import { configured } from "../tree/user_command.ts";
import { mentionForeignSetup } from "./foreign_setup.ts";

/** Cargo and Go fetch what a build needs by themselves, so their lock files are not here. */
const INSTALLERS: [lockFile: string, command: string, folder: string][] = [
  ["pnpm-lock.yaml", "pnpm install --frozen-lockfile", "node_modules"],
  ["yarn.lock", "yarn install", "node_modules"],
  ["bun.lock", "bun install --frozen-lockfile", "node_modules"],
  ["bun.lockb", "bun install --frozen-lockfile", "node_modules"],
  ["package-lock.json", "npm ci", "node_modules"],
  ["npm-shrinkwrap.json", "npm ci", "node_modules"],
  ["uv.lock", "uv sync", ".venv"],
  ["poetry.lock", "poetry install", ".venv"],
  ["pdm.lock", "pdm sync", ".venv"],
  ["Pipfile.lock", "pipenv sync --dev", ".venv"],
  ["Gemfile.lock", "bundle install", "vendor/bundle"],
  ["composer.lock", "composer install", "vendor/autoload.php"],
  ["mix.lock", "mix deps.get", "deps"],
];

async function missingSetup({ git }: Repository, tree: string): Promise<string | undefined> {
  const needed = INSTALLERS.filter(([lockFile, , folder]) =>
    exists(`${tree}/${lockFile}`) && !exists(`${tree}/${folder}`)
  );
  // Of two managers for one folder, the first will do.
  const chosen = [...Map.groupBy(needed, ([, , folder]) => folder).values()].map(([one]) => one);
  if (!chosen.length || await configured(git, "cleat.setup")) return undefined;
  const setup = chosen.map(([, command]) => command).join(" && ");
  return `The workspace has ${someOf(chosen.map(([lockFile]) => lockFile))}, but no set-up has ` +
    "installed its dependencies. To install them whenever a workspace is first opened: " +
    commandLine("posix", ["git", "config", "cleat.setup", setup]);
}

async function missingEnvFiles(repository: Repository, tree: string): Promise<string | undefined> {
  const sources = (await sourcesOf(repository)).filter((dir) => dir !== tree);
  const from = sources.at(-1);
  if (!from) return undefined;
  const ignored = await repository.git.in(from).list(
    ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"],
  );
  const files = ignored.filter((file) =>
    /^\.env(\.|$)/.test(basename(file)) && !fileInfo(`${from}/${file}`)?.isDirectory &&
    !exists(`${tree}/${file}`)
  );
  if (!files.length) return undefined;
  const rules = sources.map((dir) => `${dir}/${INCLUDE_FILE}`).find(exists) ??
    `${from}/${INCLUDE_FILE}`;
  const patterns = files.map((file) => `/${file.replace(/[\\*?[]/g, "\\$&")}`);
  const lacksLineEnd = /[^\n]$/.test(readText(rules) ?? "");
  const print = commandLine("posix", ["printf", "%s\\n", ...lacksLineEnd ? [""] : [], ...patterns]);
  return `The workspace lacks ${someOf(files)}, which git ignores. Copy that in if the job needs ` +
    `it. To give new workspaces a copy: ${print} >> ${quote("posix", rules)}`;
}

async function mentionOnce(
  repository: Repository,
  subject: string,
  find: () => Promise<string | undefined>,
): Promise<void> {
  const mark = `${repository.commonDir}/cleat/mentioned/${subject}`;
  const message = !exists(mark) && await find();
  if (!message) return;
  repository.note(message);
  writeAtomic(mark, "");
}

/** Says what a new workspace lacks. `hasOwnSetup`: its caller has given it a set-up. */
export async function mentionLacks(
  repository: Repository,
  tree: string,
  hasOwnSetup: boolean,
): Promise<void> {
  if (!hasOwnSetup && !await mentionForeignSetup(repository, tree)) {
    await mentionOnce(repository, "setup", () => missingSetup(repository, tree));
  }
  await mentionOnce(repository, "env", () => missingEnvFiles(repository, tree));
}
