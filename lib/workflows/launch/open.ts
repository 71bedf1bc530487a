import type { Adapter } from "../../agents/adapter.ts";
import { adapters, requireAdapter } from "../../agents/registry.ts";
import { Failure, quoted } from "../../base/error.ts";
import { findProgram } from "../../base/shell.ts";
import { checkName, conflict } from "../../names/bind.ts";
import { type NameKey, namePath, type NameRecord, readName } from "../../names/records.ts";
import { latestEpisodeOf } from "../history/lookup.ts";
import { holdName } from "./hold.ts";
import { launch, type Note } from "./launch.ts";

export interface OpenRequest {
  key: NameKey;
  /** Where a new conversation starts. */
  cwd: string;
  agent?: string;
  forkFrom?: string;
  prompt?: string;
  /** Replaces the arguments on record. */
  args?: string[];
  /** Makes the directory for a new conversation, or makes it again for an old one. */
  workspace?: () => Promise<string>;
}

function defaultAgent(note: Note): Adapter {
  const found = adapters.filter(({ launch }) =>
    !launch.hasCommonName && findProgram(launch.program)
  );
  if (!found.length) {
    throw new Failure("agent_missing", "Found no agent on PATH", {
      fix: "Install one, or give --agent",
    });
  }
  if (found.length > 1) note(`Starting ${found[0].label}. --agent chooses another`);
  return found[0];
}

function forkSource(
  dir: string,
  { key, forkFrom }: OpenRequest,
  existing?: NameRecord,
): NameRecord | undefined {
  if (forkFrom === undefined) return undefined;
  if (existing) {
    throw new Failure(
      "name_exists",
      `The name ${quoted(key.name)} is taken`,
      { fix: "Fork to a new one, or leave out --fork-from" },
    );
  }
  const source = readName(namePath(dir, { ...key, name: forkFrom }));
  if (!source) {
    throw new Failure(
      "not_found",
      `There is no name ${quoted(forkFrom)}`,
      { fix: "See `cleat name list`" },
    );
  }
  const { label, launch } = requireAdapter(source.agent);
  if (launch.canFork) return source;
  throw new Failure(
    "cannot_fork",
    `${label} has no way to fork a conversation from the command line`,
  );
}

export function directoryOf(dir: string, { agent, token, cwd, project }: NameRecord): string {
  return cwd ?? latestEpisodeOf(dir, agent, token)?.launchDir ?? project;
}

/** Resumes the conversation of a name, or starts the one that will have it. */
export function openName(
  dir: string,
  request: OpenRequest,
  note: Note,
): Promise<Deno.CommandStatus> {
  const { key, agent, prompt } = request;
  checkName(key.name);
  const read = () => {
    const existing = readName(namePath(dir, key));
    const record = forkSource(dir, request, existing) ?? existing;
    if (record && agent && record.agent !== agent) throw conflict(record);
    return { existing, record };
  };
  // What can never succeed is said first, so that no caller retries it as busy.
  read();
  return holdName(dir, key, async () => {
    const { existing, record } = read();
    const chosen = record?.agent ?? agent;
    const adapter = chosen === undefined ? defaultAgent(note) : requireAdapter(chosen);
    const home = record && directoryOf(dir, record);
    const workspace = await request.workspace?.();
    const cwd = existing ? home! : workspace ?? home ?? request.cwd;
    if (workspace && workspace !== cwd) {
      note(`${quoted(key.name)} began in ${cwd}, and goes on there`);
    }
    const extra = request.args ?? record?.args ?? [];
    return launch(dir, {
      adapter,
      key,
      cwd,
      extra,
      prompt,
      token: record?.token,
      fork: record !== existing,
    }, note);
  });
}
