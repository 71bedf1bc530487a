/**
 * The `cleat` command. It starts with wide file permissions and gives up what each command does
 * not need.
 *
 * @module
 */
import { main } from "./lib/cli/main.ts";

// Exits outright: an agent may hold stdin open, and a pending read would keep the process alive.
// No top-level await: lazily loaded chunks of the bundle may import from this one.
if (import.meta.main) main(Deno.args).then(Deno.exit);
