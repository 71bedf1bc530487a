import { publicEpisode } from "../../conversations/episodes/episode.ts";
import { belongingTo } from "../../git/tree_paths.ts";
import { asFailure, Failure, hasCode, quoted } from "../../system/error.ts";
import { noticeSetting } from "../../system/notices.ts";
import { run } from "../../system/run.ts";
import { findProgram } from "../../system/shell.ts";
import { printable } from "../../system/text.ts";
import { noticeRaiser } from "../../terminals/notice.ts";
import { endingOf } from "../../watch/ending.ts";
import { HostFollower } from "../../watch/hosts/follow.ts";
import { downLines, type HostView } from "../../watch/hosts/list.ts";
import { statusOf, whatOf } from "../../watch/listing.ts";
import { type Notice, noticer } from "../../watch/notices.ts";
import { type EpisodeChange, Watcher } from "../../watch/watcher.ts";
import { fit, widthOf } from "../cells.ts";
import { command } from "../command.ts";
import { type Context, endOnSignal, safeJson } from "../context.ts";
import { fitJob, idOf } from "../episode_columns.ts";
import { projectHere } from "../job_args.ts";
import { hereFlag, hostFlag, hostsFor } from "../parameters.ts";

const COMMAND_TIMEOUT_MS = 30_000;
const JOB_WIDTH = 28;

/** A line cannot know the later ones, so each column has a fixed width. */
function cell(text: string | null, width: number): string {
  const fitted = fit(printable(text ?? "-"), width);
  return fitted + " ".repeat(width - widthOf(fitted));
}

function describe({ at, episode }: EpisodeChange): string {
  const job = fitJob(episode, JOB_WIDTH);
  return [
    new Date(at).toTimeString().slice(0, 8),
    cell(statusOf(episode), 8),
    cell(episode.agent, 8),
    job + " ".repeat(Math.max(0, JOB_WIDTH - widthOf(job))),
    idOf(episode),
    printable((episode.state === "closed" ? endingOf(episode) : whatOf(episode)) ?? ""),
  ].join("  ").trimEnd();
}

/** Makes the function that hands each change to the user's command: in order, and without holding up the next line. */
function feeder(words: string[], context: Context): (json: string) => void {
  if (!findProgram(words[0])) {
    throw new Failure("command_failed", `Cannot find the command ${quoted(words[0])}`);
  }
  let queue = Promise.resolve();
  const feed = async (json: string) => {
    const { code, exceeded } = await run(words, {
      input: `${json}\n`,
      messages: "show",
      timeoutMs: COMMAND_TIMEOUT_MS,
    });
    if (code) {
      context.note(
        `${words[0]} ${exceeded ? "took over 30 s, and was ended" : `ended with status ${code}`}`,
      );
    }
  };
  return (json) => {
    queue = queue.then(() => feed(json)).catch((error) => context.warn(asFailure(error)));
  };
}

function noteNews(context: Context, view: HostView, before: HostView): void {
  const { host, down, problems = [] } = view;
  if (down !== before.down) context.note(downLines([view])[0] ?? `Connected to ${host}`);
  for (const { message } of problems) context.note(`On ${host}: ${message}`);
}

export const watch = command<{ here: boolean; host?: string[]; notify: boolean }>({
  brief: "Print each change of state, or raise a notice for it",
  details:
    "With --json, each line is an object with `at`, `from` and `episode`. CMD runs once for each change, with that line on its stdin. If changes were missed, as while `watch` was suspended, a line has `missed` and no `episode`.",
  usage: ["[flags] [-- CMD...]"],
  examples: ["cleat watch --notify", "cleat watch --here -- ./on-change.sh"],
  flags: {
    here: hereFlag,
    host: hostFlag,
    notify: { brief: "Raise a notice when an agent needs you, fails or finishes" },
  },
  trailing: true,
  async run(context, { here, host, notify }) {
    const hosts = hostsFor({ here, host });
    const stateDir = context.enter("episodes");
    const belongs = belongingTo(here ? await projectHere(context) : undefined);
    const feed = context.trailing?.length ? feeder(context.trailing, context) : undefined;
    const tellMissed = (host?: string) => {
      const json = safeJson({ at: new Date().toISOString(), missed: true, host });
      if (context.flags.json) context.print(json);
      feed?.(json);
    };
    const tellChange = (change: EpisodeChange) => {
      const json = safeJson(change);
      context.print(context.flags.json ? json : describe(change));
      feed?.(json);
    };
    const onNotice = (each: Notice) => raise(each).catch((error) => context.warn(asFailure(error)));
    const watcher = new Watcher(stateDir, (problem) => {
      context.warn(problem);
      if (hasCode(problem, "missed_changes")) tellMissed();
    });
    endOnSignal();
    const setting = notify && noticeSetting();
    if (setting) context.note(setting);
    context.note("Watching for changes. Ctrl-C ends it");
    const raise = noticeRaiser();
    const notice = notify
      ? noticer(
        stateDir,
        watcher.episodes.filter(({ cwd }) => belongs(cwd)).map(publicEpisode),
        onNotice,
      )
      : undefined;
    const followHere = async () => {
      for await (const change of watcher.changes()) {
        if (!belongs(change.episode.cwd)) continue;
        tellChange(change);
        notice?.(change);
      }
    };
    const followHost = (host: string) =>
      new HostFollower(stateDir, host).follow({
        onView: (view, before) => noteNews(context, view, before),
        onChange: tellChange,
        onMissed: () => tellMissed(host),
        onNotice: notify ? onNotice : undefined,
      });
    await Promise.all([followHere(), ...hosts.map(followHost)]);
  },
});
