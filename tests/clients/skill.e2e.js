import { deepEqual, equal, match } from "../support/assert.js";
import { until } from "../support/box.js";
import { blocksUnder } from "../support/docs.js";
import { Desk, INTERFACES } from "./interfaces.js";
import { clientTest, configure } from "./rig.js";

const linesUnder = (heading) =>
  blocksUnder("docs/skills/cleat-jobs/SKILL.md", heading).flatMap((block) =>
    block.trim().split("\n")
  );

clientTest(
  "claude",
  "it follows the skill, and gets the answers of Codex",
  async ({ box, model }) => {
    configure(box, "codex", model);
    for (const agent of ["claude", "codex"]) await box.ok(["install", agent, "--messages"]);
    await using desk = new Desk(box, model);
    // Codex runs no hook until its user has approved that.
    await desk.start("codex");

    const answers = ["Two bugs: first-answer", "The worst: second-answer", "There: third-answer"];
    const isCodex = (body) => "input" in JSON.parse(body);
    model.branches.push({ claims: isCodex, script: answers.map((text) => ({ text })) });
    const lines = linesUnder("Start, wait");
    const claude = await desk.start("claude", "claude --allowedTools Bash");
    await claude.prompt("Get a review", ...lines.map(INTERFACES.claude.shell), {
      text: "all-done",
    });
    await until("Claude's last turn", () => !model.script.length);
    await claude.answered("all-done");

    const { messages } = JSON.parse(model.requests.findLast((body) => !isCodex(body)));
    const results = messages.flatMap(({ content }) => content).filter(({ type }) =>
      type === "tool_result"
    );
    deepEqual(results.filter(({ is_error }) => is_error), []);
    const [, , last, told, stopped, headless] = results.map(({ content }) => content);
    deepEqual([last, told], answers.slice(0, 2));
    match(stopped, /Stopped codex/);
    match(headless, /"reply": "There: third-answer",\s+"exitCode": 0/);
    const asked = model.requests.filter(isCodex)[1];
    equal(asked.split("Which of those is the worst?").length, 2);
  },
);
