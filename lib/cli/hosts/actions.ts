// What the commands and the board both do to a job on another machine.
import * as z from "zod/mini";
import type { Episode } from "../../conversations/episodes/episode.ts";
import { lendTerminal } from "../../jobs/foreground.ts";
import type { StoppedJob } from "../../jobs/stop.ts";
import type { Told } from "../../jobs/tell.ts";
import { hasCode } from "../../system/error.ts";
import { fields, openEnum } from "../../system/schema.ts";
import { sshCommand } from "../../terminals/ssh.ts";
import { answerLimitMs } from "../../watch/hosts/call.ts";
import { episodeSchema, farLine } from "../../watch/hosts/protocol.ts";
import type { FarJob } from "./far_job.ts";
import { askJson } from "./forward.ts";

/** A row of another machine, by its id, which cannot be ambiguous. */
export function farRow(stateDir: string, { host, id }: Episode): FarJob {
  return { stateDir, host: host!, job: id };
}

export function stopFar(far: FarJob): Promise<StoppedJob> {
  const stopped = z.enum(["politely", "firmly", "dismissed"]);
  return askJson(far, ["stop"], () => z.looseObject({ stopped, episode: episodeSchema() }));
}

export function tellFar(far: FarJob, input: string): Promise<Told> {
  const schema = () =>
    z.object({ status: openEnum<Told["status"]>(), reason: fields().textOrNull });
  return askJson(far, ["tell", "-"], schema, { input });
}

export async function patchOfFar(far: FarJob): Promise<string | null> {
  return (await askJson(far, ["diff"], () => z.object({ patch: fields().textOrNull }))).patch;
}

/**
 * Whether there is something to attach to. It is asked without a terminal, so that a host that is
 * down has its reason and its time limit.
 */
export async function canAttach(far: FarJob): Promise<boolean> {
  try {
    const { via } = await askJson(far, ["go"], () => z.object({ via: fields().text }));
    return !["none", "command"].includes(via);
  } catch (error) {
    // With a terminal, the far `go` can resume it.
    if (hasCode(error, "cannot_resume")) return true;
    throw error;
  }
}

/** Runs `go` there on this terminal, until the user detaches. */
export async function attach({ stateDir, host, job }: FarJob): Promise<Deno.CommandStatus> {
  const line = farLine({ kind: "attach", words: ["go", job] });
  const options = { stateDir, limitMs: answerLimitMs(), kind: "terminal" } as const;
  return await lendTerminal(await sshCommand(host, line, options));
}
