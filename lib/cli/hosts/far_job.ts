// The one reading of `host:job`.
import { readConversations } from "../../conversations/conversations.ts";
import { isPath, JobText } from "../../conversations/job_name.ts";
import { findByIdOrTitle, findEnded, findJob } from "../../conversations/lookup.ts";
import { findTree } from "../../jobs/find_workspace.ts";
import { skipProblem } from "../../state/record.ts";
import { resolveStateDir } from "../../state/state_dir.ts";
import { quoted, usage } from "../../system/error.ts";
import { directoryIfAny } from "../../system/path.ts";
import { isHost } from "../../terminals/ssh.ts";
import type { Context } from "../context.ts";

export interface FarJob {
  stateDir: string;
  host: string;
  job: string;
}

function isLocal(stateDir: string, text: string): boolean {
  const cwd = directoryIfAny();
  if (isPath(text, cwd)) return true;
  const known = readConversations(stateDir, skipProblem);
  const wanted = new JobText(text, cwd);
  return !!(findJob(known, wanted) ?? findTree(stateDir, wanted) ?? findByIdOrTitle(known, text) ??
    findEnded(known, wanted));
}

/** The job on another machine that `text` means. A job of this machine with that very name comes first. */
export function farJobOf(context: Context, text: string | undefined): FarJob | undefined {
  const [, host, job] = text?.match(/^([^:]+):(\S.*)$/s) ?? [];
  if (!host || !isHost(host) || context.asked) return undefined;
  const stateDir = resolveStateDir(context.flags.stateDir);
  if (isLocal(stateDir, text!)) return undefined;
  if (job.startsWith("-")) throw usage(`${quoted(job)} would be a flag on ${host}. Give its id`);
  return { stateDir, host, job };
}
