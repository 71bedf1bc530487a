// Runs a team's TypeScript or JavaScript hook in this process, so that a teammate needs only cleat.

const LIBRARY = "cleat:library";
const LOADED = "cleat:loaded";

/**
 * `@cleat/cleat` is the copy inside this cleat. `onLoaded` is called when the script and all that it
 * imports have been read, and before any of that runs.
 */
export async function runScript(path: string, args: string[], onLoaded: () => void): Promise<void> {
  const [{ registerHooks, stripTypeScriptTypes }, { pathToFileURL }, library] = await Promise.all([
    import("node:module"),
    import("node:url"),
    import("../../mod.ts"),
  ]);
  const entry = pathToFileURL(Deno.realPathSync(path)).href;
  Object.assign(globalThis, { [Symbol.for(LIBRARY)]: library, [Symbol.for(LOADED)]: onLoaded });
  const handed = (name: string) => `globalThis[Symbol.for("${name}")]`;
  const text = Deno.readTextFileSync(path);
  // Deno strips the types only from a source that it has read itself.
  const code = path.endsWith("ts") ? stripTypeScriptTypes(text, { mode: "transform" }) : text;
  const sources = new Map([
    [LIBRARY, `export const { ${Object.keys(library).join(", ")} } = ${handed(LIBRARY)};`],
    [LOADED, `${handed(LOADED)}();`],
    // A script may act only if it is the main module.
    [entry, `import "${LOADED}"; Object.assign(import.meta, { main: true }); ${code}`],
  ]);
  registerHooks({
    resolve(specifier, context, next) {
      const url = /^((jsr|npm):)?@cleat\/cleat(@[^/]+)?$/.test(specifier) ? LIBRARY : specifier;
      return sources.has(url) ? { url, shortCircuit: true } : next(specifier, context);
    },
    load(url, context, next) {
      const source = sources.get(url);
      return source ? { format: "module", source, shortCircuit: true } : next(url, context);
    },
  });
  Object.defineProperty(Deno, "args", { value: args });
  // `runHook` tells one hook from another by its file and arguments.
  Object.defineProperty(Deno, "mainModule", { value: entry });
  await import(entry);
}
