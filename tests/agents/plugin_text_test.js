import { ROOT } from "../../scripts/lib/task.ts";
import { equal } from "../support/assert.js";

/** A plugin is installed as one file, so the shared code takes the place of its import. */
function textOf(folder) {
  const shared = Deno.readTextFileSync(`${folder}/../common/plugin.js`).replace(/^export /gm, "");
  return Deno.readTextFileSync(`${folder}/plugin.js`)
    .replace(/^import \{[^}]*\} from "\.\.\/common\/plugin\.js";\n/m, () => `\n${shared}`);
}

for (const agent of ["copilot", "opencode", "pi"]) {
  Deno.test(`the text of the ${agent} plugin is current, or UPDATE_SNAPSHOTS=1 makes it so`, () => {
    const folder = `${ROOT}/lib/agents/${agent}`;
    const wanted = `// deno-fmt-ignore-file
// Made from plugin.js by its test, since JSR takes no package that imports a file as text.
export const PLUGIN_TEXT: string = ${JSON.stringify(textOf(folder))};
`;
    if (Deno.env.get("UPDATE_SNAPSHOTS")) {
      Deno.writeTextFileSync(`${folder}/plugin_text.ts`, wanted);
    }
    equal(Deno.readTextFileSync(`${folder}/plugin_text.ts`) === wanted, true);
  });
}
