import { deepEqual, equal } from "../support/assert.js";
import { CLIENTS } from "./clients.js";
import { clientTest } from "./rig.js";
import { SHORT_LIST } from "./short_list.js";

for (const agent of Object.keys({ ...CLIENTS, ...SHORT_LIST })) {
  clientTest(
    agent,
    "a headless run and last give the whole answer",
    async ({ box, model, open }) => {
      const text = "First line\n\nLast line";
      model.script.push({ text });
      const { stdout, stderr } = await open("job", "hello", "--json");
      const { reply, exitCode } = JSON.parse(stdout);
      deepEqual([reply, exitCode], [text, 0], stderr);
      equal((await box.json(["last", "job"])).text, text);
    },
  );
}
