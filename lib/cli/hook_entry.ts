// The entry that the installed launcher picks for `cleat hook`, which runs on every event. Its
// bundle leaves out `once`, `offer` and what they need.
import { dispatch } from "./dispatch.ts";
import { hook } from "./hook_commands.ts";

dispatch(Deno.args, { hook }).then(Deno.exit);
