// Stands in for opencode: loads a plugin file and makes the callbacks that stdin lists.
// Prints each callback's `output` as the plugin left it.
import { pathToFileURL } from "node:url";

const { default: plugin } = await import(pathToFileURL(Deno.args[0]));
const hooks = await plugin.server({ directory: Deno.cwd() });
const calls = await new Response(Deno.stdin.readable).json();
for (const { hook, input, output } of calls) await hooks[hook]?.(input, output);
console.log(JSON.stringify(calls.map(({ output }) => output)));
