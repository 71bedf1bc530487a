// Who asks for something to be done to a job: a command, or a program through `Jobs`.
import { type Conversations, readConversations } from "../conversations/conversations.ts";
import type { OnProblem } from "../system/error.ts";
import { currentDirectory } from "../system/path.ts";
import { Workspaces } from "../workspaces/workspaces.ts";
import { followProject } from "./project.ts";

export interface Caller {
  stateDir: string;
  /** Where a `<job>` is read from. `undefined` if the user's folder has been deleted. */
  cwd: string | undefined;
  note(message: string): void;
  warn: OnProblem;
  /** Hears which repositories will be written to, before that begins. A command gives up the rest. */
  willWrite?(repositories: Workspaces[]): void;
}

/** The caller's directory, for what cannot do without one. */
export function directoryOfCaller({ cwd }: Caller): string {
  return cwd ?? currentDirectory();
}

export function openRepository({ stateDir, note }: Caller, dir: string): Promise<Workspaces> {
  return Workspaces.open(dir, { stateDir, onNote: note });
}

/** A project that has moved must get its names back before a `<job>` is read in it. */
export async function followCaller({ stateDir, cwd, note }: Caller): Promise<void> {
  if (cwd) await followProject(stateDir, cwd, note);
}

export async function conversationsFor(caller: Caller): Promise<Conversations> {
  await followCaller(caller);
  return readConversations(caller.stateDir, caller.warn, caller.cwd);
}
