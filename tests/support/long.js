/**
 * `deno task test` skips a test whose name ends in `[long]`: one that builds a release, tours many
 * commands or machines, or repeats itself over many layouts or inputs.
 */
export const isSkipped = (name) => name.endsWith("[long]") && Deno.env.has("SKIP_LONG_TESTS");
