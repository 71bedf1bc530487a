// A headless run for a caller that wants data, and not what the agent prints.
import { answerSince } from "../conversations/answer.ts";
import type { Episode } from "../conversations/episodes/episode.ts";
import type { LaunchRecord } from "../conversations/launches/launch_record.ts";
import { asFailure, Failure, quoted } from "../system/error.ts";
import type { Caller } from "./caller.ts";
import { episodeOf, hasSpoken, type Started, untilLaunched } from "./detach.ts";
import { launch, type LaunchPlan } from "./launch.ts";
import { type OpenRequest, planName } from "./open.ts";

interface Run {
  status: Deno.CommandStatus;
  record?: LaunchRecord;
}

async function run(
  { stateDir, note }: Caller,
  request: OpenRequest,
  more?: Partial<LaunchPlan>,
): Promise<Run> {
  let record: LaunchRecord | undefined;
  const onExit = (final: LaunchRecord) => record = final;
  const status = await planName(
    stateDir,
    request,
    note,
    (plan) => launch(stateDir, { ...plan, ...more, isQuiet: true, onExit }, note),
  );
  return { status, record };
}

/** Runs to the end. The reply is this run's own, and never that of an earlier one. */
export async function runForReply(
  caller: Caller,
  request: OpenRequest,
): Promise<{ status: Deno.CommandStatus; reply: string | null; episode: Episode | null }> {
  const { stateDir, warn } = caller;
  const { status, record } = await run(caller, request);
  const episode = record ? episodeOf(stateDir, record) : null;
  const answer = episode && await answerSince(stateDir, episode, record!.createdAt, warn);
  return { status, reply: answer?.text ?? null, episode };
}

/** Resolves once the agent is launched, by the same rule as for a window. This process then sees the run out. */
export async function startBeside(caller: Caller, request: OpenRequest): Promise<Started> {
  const { stateDir } = caller;
  const id = crypto.randomUUID();
  const started = (record?: LaunchRecord): Started => (
    { episode: record ? episodeOf(stateDir, record) : null, window: null, attach: null }
  );
  let isOver = false;
  const running = run(caller, request, { id, isBeside: true }).finally(() => isOver = true);
  // Whether a failure is thrown or reported is decided below, perhaps after it has come.
  running.catch(() => {});
  const launched = await untilLaunched(stateDir, id, () => isOver);
  if (!isOver) {
    running.catch((error) => caller.warn(asFailure(error)));
    return started(launched);
  }
  const { status, record } = await running;
  if (status.success || (record && hasSpoken(record))) return started(record);
  throw new Failure(
    "launch_failed",
    `The agent of ${
      quoted(request.key.name)
    } exited with status ${status.code} before it took its prompt`,
    { fix: "See what it has printed on stderr" },
  );
}
