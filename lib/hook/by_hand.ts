import { toEvent } from "../agents/read_event.ts";
import type { OnProblem } from "../system/error.ts";
import { currentDirectory } from "../system/path.ts";
import { processEnv } from "../system/platform.ts";
import type { EpisodeRecord } from "../conversations/episodes/episode.ts";
import { applyEvent } from "./record.ts";
import { agentHolding } from "../conversations/conversations.ts";

/** Opens or closes an episode for a user. With no id it is the hand episode. */
export async function startOrEnd(
  stateDir: string,
  eventName: "start" | "end",
  { agent: given, providerSession = "" }: { agent?: string; providerSession?: string },
  onProblem: OnProblem,
): Promise<EpisodeRecord | undefined> {
  const agent = given ?? agentHolding(stateDir, providerSession, onProblem) ?? "hand";
  const event = toEvent(undefined, { env: processEnv, agent, providerSession, eventName });
  const { open, closed } = await applyEvent(
    stateDir,
    { ...event, cwd: currentDirectory() },
    onProblem,
  );
  return open ?? closed;
}
