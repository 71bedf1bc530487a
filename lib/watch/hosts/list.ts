// The open conversations of other machines, asked once.
import { hasCode } from "../../system/error.ts";
import { processEnv } from "../../system/platform.ts";
import { tryJson } from "../../system/schema.ts";
import { checkHost } from "../../terminals/ssh.ts";
import type { EpisodeWithCollisions } from "../collisions.ts";
import { answerLimitMs, Call } from "./call.ts";
import { checkAnswer, nearEpisode, nearTime, type Report, reportSchema } from "./protocol.ts";

/** What is known of one machine. */
export interface HostView {
  host: string;
  episodes: EpisodeWithCollisions[];
  /** Why its conversations are not known. */
  down?: string;
  /** Where `go` would lead there. */
  next?: Report["next"];
  problems?: Report["problems"];
}

/** The hosts that are given, or else those of `CLEAT_HOSTS`. */
export function hostsOf(given?: string[]): string[] {
  const hosts = given?.length ? given : processEnv("CLEAT_HOSTS")?.match(/\S+/g) ?? [];
  return [...new Set(hosts)].map(checkHost);
}

export function nextReport(call: Call, limitMs: number): Promise<Report> {
  const read = async () => {
    const line = await call.stdout.line();
    if (line === undefined) throw await call.whyEnded();
    return checkAnswer(reportSchema, tryJson(line));
  };
  return call.within(limitMs, read());
}

export function viewOf(call: Call, { episodes, next, problems }: Report): HostView {
  return {
    host: call.host,
    episodes: episodes.map((episode) => nearEpisode(call, episode)),
    next: next && { id: next.id, seenAt: next.seenAt && nearTime(call, next.seenAt) },
    problems,
  };
}

export function downView(host: string, error: unknown): HostView {
  if (!hasCode(error, "host_unreachable")) throw error;
  return { host, episodes: [], down: error.message };
}

/** Asks all hosts side by side. */
export function listHosts(stateDir: string, hosts: string[]): Promise<HostView[]> {
  const read = async (call: Call) => viewOf(call, await nextReport(call, answerLimitMs()));
  const ask = (host: string) => Call.make(host, { kind: "list" }, { stateDir }, read);
  return Promise.all(hosts.map((host) => ask(host).catch((error) => downView(host, error))));
}

/** A sentence for each host that is down. */
export function downLines(views: HostView[]): string[] {
  return views.flatMap(({ host, down }) => down ? `${host} is not listed: ${down}` : []);
}
