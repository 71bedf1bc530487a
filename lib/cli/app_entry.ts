// The entry that the installed launcher picks for every command but the hooks. The import is
// dynamic, since Deno does not keep the compiled code of a main module that exits at once.
import("./app.ts").then(({ runApp }) => runApp(Deno.args)).then(Deno.exit);
