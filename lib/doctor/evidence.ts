// cleat does not know every reason for which a client ignores a config, so it goes by what it has
// seen: an event since the file changed, and a version of the client that it was tested with.
import type { Adapter } from "../agents/adapter.ts";
import { configPathOf } from "../agents/config_file.ts";
import type { EpisodeRecord } from "../conversations/episodes/episode.ts";
import { findCheckout } from "../git/checkout.ts";
import { ifReadable, unlessBug } from "../system/error.ts";
import { type Advice, type Finding, warning } from "../system/finding.ts";
import { isInside, realPath } from "../system/path.ts";
import { run } from "../system/run.ts";
import { findProgram } from "../system/shell.ts";

const VERSION_TIMEOUT_MS = 10_000;

/** A file that was moved or copied into place may keep an old time of writing, and a link may be new. */
function changedAt(path: string): number {
  const infos = [Deno.statSync, Deno.lstatSync].map((stat) => ifReadable(() => stat(path)));
  return Math.max(...infos.map((info) => (info?.ctime ?? info?.mtime)?.getTime() ?? Infinity));
}

/** Those of an agent's config files that no event has followed. One in a project needs an event from there. */
export function unconfirmedFiles(
  adapter: Adapter,
  files: string[],
  episodes: EpisodeRecord[],
  cwd: string,
): string[] {
  const project = findCheckout(cwd)?.root ?? realPath(cwd);
  const usersFile = configPathOf(adapter, "user", cwd);
  return files.filter((file) => {
    const isProjects = file !== usersFile && isInside(realPath(file), project);
    const since = changedAt(file);
    return !episodes.some(({ lastSeenAt, cwd }) =>
      Date.parse(lastSeenAt) >= since && (!isProjects || (cwd && isInside(realPath(cwd), project)))
    );
  });
}

export function howToConfirm({ label }: Adapter, files: string[]): Advice {
  return {
    code: "unconfirmed",
    message: `${label}'s wiring is unconfirmed: no event has come since ${
      files.join(" and ")
    } changed`,
    fix: `Start ${label} here, send a prompt, and run \`cleat doctor\` again. ` +
      "If this stays, the client refuses something in that file, or does not trust this project",
  };
}

/** Asks the client for its version. One that fails to give any is passed over. */
export async function untestedVersion(adapter: Adapter): Promise<Finding[]> {
  const { label, launch: { program }, testedMajors } = adapter;
  if (!testedMajors || !findProgram(program)) return [];
  const answer = await run([program, "--version"], { timeoutMs: VERSION_TIMEOUT_MS })
    .catch(unlessBug);
  if (answer?.exceeded) {
    const message = `${label} did not answer \`${program} --version\`, so its version is unchecked`;
    return [warning("untested_version", message, "Run that command to see what holds it up")];
  }
  const text = answer?.code === 0 ? new TextDecoder().decode(answer.stdout) : "";
  const [version, major] = text.match(/(\d+)\.\d+(?:\.\d+)?/) ?? [];
  if (!version || testedMajors.includes(Number(major))) return [];
  const tested = testedMajors.map((each) => `${each}.x`).join(" and ");
  return [
    warning(
      "untested_version",
      `${label} is at version ${version}, and this cleat was tested with ${tested}`,
      "Upgrade cleat. Until then, check that `cleat ls` shows a turn of that agent",
    ),
  ];
}
