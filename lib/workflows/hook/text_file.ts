import { findCheckout, projectOf } from "../../base/checkout.ts";
import { Failure, quoted } from "../../base/error.ts";
import { fileInfo, readBytes } from "../../base/files.ts";
import { realPath, resolve } from "../../base/path.ts";
import { decodeUtf8 } from "../../base/text.ts";

export const MAX_TEXT_BYTES = 1024 * 1024;

/** Where a relative path may lie. An ignored file is in the main checkout, not in its worktrees. */
function* rootsFrom(start: string): Generator<string> {
  yield findCheckout(start)?.root ?? start;
  yield start;
  yield projectOf(start);
}

/** Reads the file of `once --file`, for an agent that was started in `start`. */
export function readTextFile(given: string, start: string): { path: string; text: string } {
  for (const root of resolve(given) === given ? ["/"] : rootsFrom(start)) {
    const path = realPath(resolve(root, given));
    const info = fileInfo(path);
    if (!info?.isFile) continue;
    if (info.size > MAX_TEXT_BYTES) {
      throw new Failure("too_large", `Cannot use ${path}: it is over 1 MiB`);
    }
    return { path, text: decodeUtf8(path, readBytes(path)!).replace(/\r\n?/g, "\n").trimEnd() };
  }
  throw new Failure("not_found", `There is no file ${quoted(given)} in the project at ${start}`);
}
