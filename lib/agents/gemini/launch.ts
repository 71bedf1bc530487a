import { Failure } from "../../system/error.ts";
import type { Launch } from "../adapter.ts";
import { refuseMoved } from "../common/resume.ts";

export const launch: Launch = {
  program: "gemini",
  canFork: false,
  checkResume(request) {
    refuseMoved("Gemini CLI", request);
    if (request.say === undefined) return;
    // It sends that prompt before it has loaded the conversation.
    throw new Failure(
      "cannot_resume",
      "Gemini CLI would answer --say without the conversation so far",
      { fix: "Leave it out and type the prompt, or use --prompt" },
    );
  },
  readsOnlyTrusted: true,
  home: ["GEMINI_CLI_HOME", /^(.*?)(?:\/\.cache)?\/\.gemini\/tmp\//],
  args: ({ token, prompt, say, extra }) => [
    ...extra,
    ...token ? [`--resume=${token}`] : [],
    ...prompt === undefined ? [] : [`--prompt=${prompt}`],
    ...say === undefined ? [] : [`--prompt-interactive=${say}`],
  ],
};
