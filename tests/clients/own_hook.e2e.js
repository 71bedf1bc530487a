import { exists } from "../../lib/system/files.ts";
import { check, ROOT } from "../../scripts/lib/task.ts";
import { deepEqual, equal } from "../support/assert.js";
import { blocksUnder } from "../support/docs.js";
import { Desk } from "./interfaces.js";
import { CLIENTS_DIR } from "./paths.js";
import { clientTest } from "./rig.js";
import { SHORT_LIST } from "./short_list.js";
import { CALLS } from "./tool_calls.js";

const PACKAGES = ["node_modules", "package.json", "package-lock.json"];

/** Stands in for the trust that a teammate gives the project once. */
const TRUST = { copilot: ["--trust-folder"], pi: ["--approve"] };

/** The author wires the guard with the manual's line, under another home, and the project pulls it. */
async function pullGuard(box, agent) {
  const [clone, home] = [`${box.root}/author`, `${box.root}/author-home`];
  const shell = (line, cwd, env) => check(["sh", "-ec", line], box.options({ cwd, env }));
  box.write(`${home}/.gitconfig`, "[user]\nname = Author\nemail = author@example.com\n");
  await check(["git", "clone", "-q", box.project, clone], box.options());
  box.write(`${clone}/guard.ts`, Deno.readTextFileSync(`${ROOT}/docs/recipes/guard.ts`));
  box.write(`${clone}/test.sh`, "exit 1\n");
  const line = blocksUnder("docs/hooks.md", "# Write a hook")[1].replace(
    "install",
    `install ${agent}`,
  );
  await shell(`${line}\ngit add -A; git commit -qm Guard`, clone, { HOME: home });
  await check(["git", "pull", "-q", clone], box.options());
  for (const dir of [clone, home]) Deno.removeSync(dir, { recursive: true });
}

for (const agent of [...Object.keys(CALLS), ...Object.keys(SHORT_LIST)]) {
  const calls = CALLS[agent] ?? SHORT_LIST[agent].calls;
  clientTest(agent, "the manual's guard works for a teammate", async ({ box, model, say }) => {
    await pullGuard(box, agent);
    // With its plugin package in place, opencode has nothing to download for the project's folder.
    for (const name of agent === "opencode" ? PACKAGES : []) {
      Deno.symlinkSync(`${CLIENTS_DIR}/${name}`, `${box.project}/.opencode/${name}`);
    }
    const write = JSON.stringify(calls.write(`${box.project}/key.txt`));
    model.script.push(
      calls.shell("touch pushed # git push --force"),
      JSON.parse(write.replace("new\\n", `AKIA${"X".repeat(16)}\\n`)),
      calls.write(`${box.project}/plain.txt`),
    );
    await say("go", undefined, [...calls.mayWrite ?? [], ...TRUST[agent] ?? []]);
    const files = ["pushed", "key.txt", "plain.txt"];
    deepEqual(files.filter((name) => exists(`${box.project}/${name}`)), ["plain.txt"]);
    // `opencode run` exits at the end of its turn, whatever a plugin does.
    const times = agent === "opencode" ? 0 : 1;
    const told = ["Use --force-with-lease", "That is a key", "The tests fail"];
    deepEqual(told.map((text) => model.copies(text) > 0), [true, true, times > 0]);
    equal(model.requests.length, 4 + times);
  });
}

clientTest(
  "claude",
  "the guard sends the agent back once for each message",
  async ({ box, model }) => {
    await pullGuard(box, "claude");
    await box.ok(["install", "claude", "--messages"]);
    await using desk = new Desk(box, model);
    const client = await desk.start("claude");
    await client.prompt("first-question", { text: "too-early" }, { text: "first-answer" });
    await client.answered("first-answer");
    const [{ id }] = await box.json(["ls"]);
    for (const answer of ["second-answer", "third-answer"]) {
      await box.ok(["wait", id, "--timeout", "60s"]);
      model.script = [{ text: "too-early" }, { text: answer }];
      equal((await box.json(["tell", id, "more", "--wait", "--timeout", "60s"])).reply, answer);
    }
  },
);

for (const [agent, calls] of Object.entries(CALLS)) {
  clientTest(
    agent,
    "of a command's failures only status 2 before a tool blocks",
    async ({ box, model, say }) => {
      await box.ok(["install", agent, "--on=start,prompt,before-tool,after-tool", "--", "/absent"]);
      const script =
        "if grep -q forbidden; then echo 'Not that.' >&2; exit 2; fi; echo oops >&2; exit 1";
      await box.ok(["install", agent, "--on=prompt,before-tool", "--", "sh", "-c", script]);
      model.script.push(calls.shell("touch allowed"), calls.shell("touch forbidden"));
      await say("forbidden", undefined, calls.mayWrite);
      deepEqual(["allowed", "forbidden"].map((name) => exists(`${box.project}/${name}`)), [
        true,
        false,
      ]);
      equal(model.copies("Not that") > 0, agent !== "copilot");
      // The missing command is all that is logged.
      const logged = box.log.trim().split("\n").map((line) => line.replace(/^\S+ /, ""));
      deepEqual(
        [...new Set(logged)],
        ['bad_config The hook /absent did not run: "/absent" does not exist'],
      );
      box.remove(`${box.state}/cleat.log`);
    },
  );
}
