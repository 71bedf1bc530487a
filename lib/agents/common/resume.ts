import { Failure } from "../../system/error.ts";
import type { ResumeRequest } from "../adapter.ts";

/** For a client that files its conversations under their directory. */
export function refuseMoved(label: string, { moved }: ResumeRequest): void {
  if (!moved) return;
  throw new Failure(
    "directory_missing",
    `${label} knows the conversation only in ${moved.from}, which is now ${moved.to}`,
    { fix: "Move the project back, or give the job to another agent with `open --hand-over`" },
  );
}
