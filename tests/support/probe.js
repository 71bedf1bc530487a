// Runs the real command line from the sources, and prints which rights it had.
import "./rights.js";
import { main } from "../../lib/cli/main.ts";

await main(Deno.args);
Deno.exit();
