// A hand-over's brief comes through the hook, since every user of the machine can read an argument.
import { readText } from "../system/files.ts";
import { processEnv } from "../system/platform.ts";
import { briefPath } from "../conversations/names/copies.ts";
import {
  LAUNCH_VARIABLE,
  launchPath,
  readLaunch,
} from "../conversations/launches/launch_record.ts";
import type { MessageSource } from "./deliver.ts";
import { say } from "./once.ts";

/** Adds the brief to the first prompt of the conversation that takes a job over. */
export const handOverBrief: MessageSource = (context, channel) => {
  const { stateDir, event: { agent, kind, subagent, providerSession } } = context;
  const id = processEnv(LAUNCH_VARIABLE);
  // Where no event tells of the prompt, the start has attached the conversation to its launch.
  if (!id || subagent || (kind !== "prompt" && kind !== "start")) return [];
  const launch = readLaunch(launchPath(stateDir, id));
  if (!launch?.key || launch.replaces === null) return [];
  if (launch.agent !== agent || launch.redeemedBy !== providerSession) return [];
  const file = briefPath(stateDir, launch.key);
  const text = () => readText(file) ?? "";
  return say({ key: "cleat:hand-over", text, per: "conversation", file })(context, channel);
};
