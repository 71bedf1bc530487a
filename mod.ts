/**
 * Identity and state for the work of coding agents, safe under races and crashes. The stores share
 * their files with the `cleat` command, and never change the caller's permissions.
 *
 * @module
 */
export { CleatError, type OnProblem } from "./lib/system/error.ts";
export { projectOf } from "./lib/git/checkout.ts";
export type { Episode, EpisodeState } from "./lib/conversations/episodes/episode.ts";
export {
  EpisodeStore,
  type ListOptions,
  type StartOptions,
  type WatchOptions,
} from "./lib/jobs/episode_store.ts";
export { Jobs, type JobsOptions } from "./lib/jobs/jobs.ts";
export type { JobOptions } from "./lib/jobs/start.ts";
export type { Started } from "./lib/jobs/detach.ts";
export type { WaitOptions } from "./lib/watch/wait.ts";
export type { TellOptions, Told } from "./lib/jobs/tell.ts";
export type { Answer } from "./lib/conversations/answer.ts";
export type { Stopped, StoppedJob } from "./lib/jobs/stop.ts";
export type { Finished, FinishOptions } from "./lib/jobs/finish.ts";
export type { EpisodeChange } from "./lib/watch/watcher.ts";
export { ProviderSessionId } from "./lib/conversations/episodes/provider_session_id.ts";
export type { LedgerEntry, LedgerSource } from "./lib/ledger/entry.ts";
export { Ledger } from "./lib/ledger/ledger.ts";
export type { EventKind } from "./lib/state/conversation.ts";
export type { HookEvent, ToolCall } from "./lib/agents/event.ts";
export { HookCall } from "./lib/hook/hook_call.ts";
export { runHook } from "./lib/hook/run_hook.ts";
export type { HookOptions } from "./lib/hook/pipeline.ts";
export type { Candidate } from "./lib/hook/offer.ts";
export type { OnceOptions } from "./lib/hook/once.ts";
export type { SessionRecord } from "./lib/conversations/names/records.ts";
export { SessionStore } from "./lib/conversations/names/session_store.ts";
export { Identity, type IdentityFields, type Scheme } from "./lib/workspaces/clone/identity.ts";
export type { Checkpoint } from "./lib/workspaces/checkpoint.ts";
export type { EnsureOptions, Workspace } from "./lib/workspaces/create/ensure.ts";
export type { Shape } from "./lib/workspaces/tree/tree.ts";
export type { Diff, DiffOptions, FileChange } from "./lib/workspaces/diff.ts";
export type { Overlap } from "./lib/workspaces/progress.ts";
export type { StartingPoint } from "./lib/workspaces/create/start.ts";
export type { Merge, MergeOptions } from "./lib/workspaces/merge/merge.ts";
export type { RemoteWorkspace, Retirement } from "./lib/workspaces/remote/fleet.ts";
export type { Removal } from "./lib/workspaces/remove/remove.ts";
export type { Asker } from "./lib/workspaces/occupants.ts";
export type { Emptied, EmptyOptions } from "./lib/workspaces/remove/empty.ts";
export type { TrashEntry } from "./lib/workspaces/remove/trash.ts";
export type { Pruned, PruneOptions } from "./lib/workspaces/prune.ts";
export type { WorktreeStatus } from "./lib/workspaces/list.ts";
export { Workspaces, type WorkspacesOptions } from "./lib/workspaces/workspaces.ts";
