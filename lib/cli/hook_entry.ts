// The entry that the installed launcher picks for `cleat hook`, which runs on every event. Its
// bundle leaves out `once`, `offer` and what they need.
import { hook } from "./hook_commands.ts";
import { dispatch } from "./main.ts";

dispatch(Deno.args, { hook }).then(Deno.exit);
