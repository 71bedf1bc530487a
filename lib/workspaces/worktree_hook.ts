import type { Adapter } from "../agents/adapter.ts";
import { badPayload } from "../agents/common/payload.ts";
import type { Payload } from "../agents/protocol.ts";
import { toEvent } from "../agents/read_event.ts";
import { adapterOf } from "../agents/all.ts";
import { findCheckout, projectOf } from "../git/checkout.ts";
import { processEnv } from "../system/platform.ts";
import type { EnsureOptions } from "./create/ensure.ts";
import { Git } from "../git/git.ts";
import { configPathOf, readConfig } from "../agents/config_file.ts";
import { JsonDocument } from "../system/json_document.ts";
import type { Asker } from "./occupants.ts";

/** An agent's request to make or remove a worktree. */
export type WorktreeCall =
  & { dir: string }
  & ({ name: string; options: EnsureOptions } | { asker: Asker });

/** Once a hook makes the worktrees, the agent no longer applies its own settings for them. */
async function optionsFor(adapter: Adapter, cwd: string): Promise<EnsureOptions> {
  const { projectSettings, bases, shape } = adapter.worktrees!;
  const roots = new Set([
    adapter.protocol.projectDir?.(processEnv) ?? cwd,
    findCheckout(cwd)?.root ?? cwd,
    projectOf(cwd),
  ]);
  const paths = [
    ...projectSettings.flatMap((file) => [...roots].map((root) => `${root}/${file}`)),
    configPathOf(adapter, "user", cwd),
  ];
  const settings = paths.map((path) =>
    new JsonDocument(path, readConfig(path) ?? "").get([]) as Payload
  );
  const candidates = bases(settings);
  const isCommit = await Promise.all(candidates.map((base) => new Git(cwd).commitOf(base)));
  return { ...shape(settings), base: candidates.at(isCommit.findIndex(Boolean)) };
}

export async function readWorktreeCall(payload: Payload | undefined): Promise<WorktreeCall> {
  const { agent, providerSession, pid, cwd = Deno.cwd() } = toEvent(payload, { env: processEnv });
  const adapter = adapterOf(agent);
  if (!adapter?.worktrees) throw badPayload(`${agent} has no worktree hooks`);
  const request = adapter.worktrees.request(payload!);
  if ("remove" in request) {
    return { dir: request.remove, asker: { agent, providerSession, pid: pid ?? undefined } };
  }
  return { dir: cwd, name: request.create, options: await optionsFor(adapter, cwd) };
}
