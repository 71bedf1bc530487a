import { ROOT } from "../../scripts/lib/task.ts";
import { equal } from "../support/assert.js";

for (const agent of ["copilot", "opencode", "pi"]) {
  Deno.test(`the text of the ${agent} plugin is current, or UPDATE_SNAPSHOTS=1 makes it so`, () => {
    const folder = `${ROOT}/lib/agents/${agent}`;
    const wanted = `// deno-fmt-ignore-file
// Made from plugin.js by its test, since JSR takes no package that imports a file as text.
export const PLUGIN_TEXT: string = ${JSON.stringify(Deno.readTextFileSync(`${folder}/plugin.js`))};
`;
    if (Deno.env.get("UPDATE_SNAPSHOTS")) {
      Deno.writeTextFileSync(`${folder}/plugin_text.ts`, wanted);
    }
    equal(Deno.readTextFileSync(`${folder}/plugin_text.ts`) === wanted, true);
  });
}
