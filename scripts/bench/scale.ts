import { applyToEpisode } from "../../lib/conversations/episodes/apply.ts";
import { mintEpisodeId } from "../../lib/conversations/episodes/episode_id.ts";
import {
  activityPath,
  closedPath,
  EPISODE,
  keyOf,
} from "../../lib/conversations/episodes/records.ts";
import { writeRecord } from "../../lib/state/record.ts";
import { yaml } from "../../lib/state/yaml.ts";
import type { Sandbox } from "../lib/sandbox.ts";
import { cleat, emptyDeno, payload } from "./hooks.ts";
import { type Case, interleave, report } from "./measure.ts";

/** Closed episodes are a minute apart, so that 100,000 fit within the retention. */
async function fill(box: Sandbox, open: number, closed: number): Promise<string> {
  const dir = `${box.root}/state-${open}`;
  const event = { agent: "claude", cwd: box.project, pid: Deno.pid };
  for (let i = 0; i < open; i++) {
    await applyToEpisode(dir, { ...event, kind: "prompt", providerSession: crypto.randomUUID() });
  }
  if (!closed) return dir;
  await applyToEpisode(dir, { ...event, kind: "prompt", providerSession: "model" });
  const model = (await applyToEpisode(dir, { ...event, kind: "end", providerSession: "model" }))
    .closed!;
  for (let i = 1; i < closed; i++) {
    const episode = {
      ...model,
      id: mintEpisodeId(Date.now() - i * 60_000),
      providerSession: crypto.randomUUID(),
    };
    writeRecord(closedPath(dir, episode.id), EPISODE, episode, { codec: yaml });
    writeRecord(activityPath(dir, keyOf(episode)), EPISODE, episode);
  }
  return dir;
}

export async function scale(box: Sandbox, rounds: number): Promise<void> {
  await box.initRepo();
  console.log("Writing 100,000 episodes...");
  const [hundred, full] = [await fill(box, 100, 0), await fill(box, 1000, 100_000)];
  const run = (name: string, args: string[], state: string, input?: object): Case => ({
    name,
    next: () => cleat(box, args, input, state),
  });
  const hook = (name: string, state: string) =>
    run(name, ["hook", "claude"], state, payload("UserPromptSubmit", "s"));
  report(
    await interleave([
      hook("hook, empty store", box.state),
      hook("hook, 100,000 closed and 1,000 open", full),
    ], rounds),
  );
  const lists = [
    run("ls, 100 open", ["ls"], hundred),
    run("ls, 1,000 open", ["ls"], full),
    run("log, 100,000 closed", ["log"], full),
  ];
  report(await interleave([emptyDeno(box), ...lists], Math.ceil(rounds / 3)));
}
