/**
 * Identity and state for the work of coding agents, safe under races and crashes. The stores share
 * their files with the `cleat` command, and never change the caller's permissions.
 *
 * @module
 */
export { CleatError, type OnProblem } from "./lib/base/error.ts";
export { projectOf } from "./lib/base/checkout.ts";
export type { Episode, EpisodeState } from "./lib/episodes/episode.ts";
export {
  EpisodeStore,
  type ListOptions,
  type StartOptions,
  type WatchOptions,
} from "./lib/workflows/history/episode_store.ts";
export type { EpisodeChange } from "./lib/workflows/watch/watcher.ts";
export { ProviderSessionId } from "./lib/episodes/provider_session_id.ts";
export type { LedgerEntry, LedgerSource } from "./lib/ledger/entry.ts";
export { Ledger } from "./lib/ledger/ledger.ts";
export type { EventKind } from "./lib/state/conversation.ts";
export type { HookEvent, ToolCall } from "./lib/agents/event.ts";
export { HookCall } from "./lib/workflows/hook/hook_call.ts";
export { runHook } from "./lib/workflows/hook/run_hook.ts";
export type { HookOptions } from "./lib/workflows/hook/pipeline.ts";
export type { Candidate, OnceOptions } from "./lib/workflows/hook/reply.ts";
export type { SessionRecord } from "./lib/names/records.ts";
export { SessionStore } from "./lib/names/session_store.ts";
export { Identity, type IdentityFields, type Scheme } from "./lib/workspaces/identity.ts";
export type { Checkpoint } from "./lib/workspaces/save/checkpoint.ts";
export type { EnsureOptions, Workspace } from "./lib/workspaces/ensure.ts";
export type { Shape } from "./lib/workspaces/tree.ts";
export type { Diff, DiffOptions, FileChange } from "./lib/workspaces/job/diff.ts";
export type { Overlap } from "./lib/workspaces/job/progress.ts";
export type { StartingPoint } from "./lib/workspaces/job/start.ts";
export type { Merge, MergeOptions } from "./lib/workspaces/merge/merge.ts";
export type { RemoteWorkspace, Retirement } from "./lib/workspaces/fleet/fleet.ts";
export type { Removal } from "./lib/workspaces/save/remove.ts";
export type { Asker } from "./lib/workflows/workspaces/occupants.ts";
export type { Emptied, EmptyOptions } from "./lib/workspaces/trash/empty.ts";
export type { TrashEntry } from "./lib/workspaces/trash/trash.ts";
export type { Pruned, PruneOptions } from "./lib/workflows/workspaces/prune.ts";
export type { WorktreeStatus } from "./lib/workflows/workspaces/survey.ts";
export { Workspaces, type WorkspacesOptions } from "./lib/workflows/workspaces/workspaces.ts";
