import { ROOT } from "../../scripts/lib/task.ts";

/** The code blocks under one heading of a page, in order. */
export function blocksUnder(page, heading) {
  const section = Deno.readTextFileSync(`${ROOT}/${page}`).split(/^## /m).find((text) =>
    text.startsWith(heading)
  );
  return [...section.matchAll(/^```\w.*\n([^]*?)^```$/gm)].map((block) => block[1]);
}
