import type { Launch } from "../adapter.ts";
import { refuseMoved } from "../common/resume.ts";
import { protocol } from "./protocol.ts";

export const launch: Launch = {
  program: "qwen",
  canFork: true,
  checkResume: (request) => refuseMoved("Qwen Code", request),
  isShared: protocol.servesMany,
  home: ["QWEN_HOME", /^(.*)\/projects\/[^/]+\/chats\/[^/]+$/],
  args: ({ token, fork, prompt, say, extra, readable }) => [
    ...extra,
    ...readable ? [`--include-directories=${readable}`] : [],
    ...token ? [`--resume=${token}`] : [],
    ...fork ? ["--fork-session"] : [],
    ...prompt === undefined ? [] : [`--prompt=${prompt}`],
    ...say === undefined ? [] : [`--prompt-interactive=${say}`],
  ],
};
