// `cleat hook --rules`. It is bundled apart, so that no other hook pays for it.
import type { AgentEvent } from "../agents/event.ts";
import { tolerate } from "../base/error.ts";
import { answer, hear } from "../workflows/hook/pipeline.ts";
import { rulesAdviser, sceneOf } from "../workflows/rules/adviser.ts";
import { splitNames } from "../workflows/rules/reader.ts";
import { dispatch } from "./dispatch.ts";
import { hook, type HookCommand, hookOptions, hookPlan } from "./hook_commands.ts";
import { narrow } from "./permissions.ts";

const hookWithRules: HookCommand = async (args, stateDir, onProblem) => {
  if (!args.flags.has("rules")) return await hook(args, stateDir, onProblem);
  // Only the payload tells where the project is, so reading is narrowed in a second step.
  narrow("locating", stateDir);
  const { agent, advisers } = hookPlan(args);
  const onRead = (event: AgentEvent) => {
    const scene = tolerate(onProblem, () => sceneOf(stateDir, event));
    narrow("hook", stateDir, { read: scene?.project.readable });
    // An agent that runs another's config would take that one's settings for its own.
    const loads = event.agent === agent ? splitNames(args.flags.get("loads")) : [];
    if (scene) advisers.push(rulesAdviser(scene, loads));
  };
  return await answer(await hear(hookOptions(agent, args, stateDir, onProblem), onRead), advisers);
};

export function main(args: string[]): Promise<number> {
  return dispatch(args, { hook: hookWithRules });
}

// The installed launcher starts this bundle itself.
if (import.meta.main) main(Deno.args).then(Deno.exit);
