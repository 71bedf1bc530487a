import { eachLine } from "../../scripts/lib/lines.ts";

/** Starts `cleat watch`, and resolves once it watches. Its output collects in `lines` and `errors`. */
export async function startWatch(box, args, options) {
  const child = box.own(box.spawn(["watch", ...args], options));
  const seen = { child, lines: [], errors: "" };
  eachLine(child.stdout, (line) => seen.lines.push(line));
  const ready = Promise.withResolvers();
  child.stderr.pipeThrough(new TextDecoderStream()).pipeTo(
    new WritableStream({
      write(text) {
        seen.errors += text;
        if (seen.errors.includes("Watching")) ready.resolve();
      },
      close: ready.resolve,
    }),
  );
  await ready.promise;
  return seen;
}

/** Puts a `notify-send` on PATH, and returns a function that lists the title and body of each call. */
export function fakeDesktop(box, status = 0) {
  // Whoever runs the tests may have come by ssh.
  Object.assign(box.env, { SSH_CONNECTION: "", TERM: "xterm" });
  const log = box.write(`${box.root}/notices`, "");
  box.write(
    `${box.root}/bin/notify-send`,
    `#!/bin/sh\nprintf '%s\\t%s\\n' "$3" "$4" >> '${log}'; exit ${status}\n`,
    0o755,
  );
  return () =>
    Deno.readTextFileSync(log).split("\n").filter(Boolean).map((line) => line.split("\t"));
}
