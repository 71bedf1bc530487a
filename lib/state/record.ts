import { Failure, hasCode, type OnProblem } from "../base/error.ts";
import { readText, rename, writeAtomic, type WriteOptions } from "../base/files.ts";
import { isObject, type Schema, validate } from "../base/schema.ts";

/** The format version of every record that this release writes. */
const FORMAT = 1;

export interface Codec {
  name: string;
  parse(text: string): unknown;
  stringify(value: unknown): string;
}

export const json: Codec = {
  name: "JSON",
  parse: (text) => JSON.parse(text),
  stringify: (value) => `${JSON.stringify(value)}\n`,
};

export function corruptRecord(source: string, cause: string): Failure {
  return new Failure("corrupt_record", `Cannot read ${source}: ${cause}`, {
    fix: "Repair or delete it",
  });
}

/** Decodes a record. `source` says where the text came from. */
export function parseRecord<T>(source: string, text: string, schema: Schema<T>, codec = json): T {
  let value: unknown;
  try {
    value = codec.parse(text);
  } catch {
    throw corruptRecord(source, `it is not valid ${codec.name}`);
  }
  const format = isObject(value) ? value.format : undefined;
  if (typeof format === "number" && format > FORMAT) {
    const cause = `it has format ${format}, and this release knows ${FORMAT}`;
    throw new Failure("newer_format", `Cannot read ${source}: ${cause}`, { fix: "Upgrade cleat" });
  }
  if (format !== FORMAT) throw corruptRecord(source, "it has no format version");
  return validate(schema, value, (cause) => corruptRecord(source, cause));
}

export function formatRecord(record: object, codec = json): string {
  return codec.stringify({ format: FORMAT, ...record });
}

export function readRecord<T>(path: string, schema: Schema<T>, codec = json): T | undefined {
  const text = readText(path);
  return text === undefined ? undefined : parseRecord(path, text, schema, codec);
}

/** Callers read the record first, under its lock, so one from a newer release is never replaced. */
export function writeRecord(
  path: string,
  record: object,
  options: WriteOptions & { codec?: Codec } = {},
): void {
  writeAtomic(path, formatRecord(record, options.codec), options);
}

export const SET_ASIDE_SUFFIX = ".corrupt";

/** For a writer that must carry on: a corrupt record is renamed, reported and treated as absent. */
export function orSetAside<T>(path: string, read: () => T, onProblem?: OnProblem): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!hasCode(error, "corrupt_record")) throw error;
    const aside = `${path}.${Date.now()}${SET_ASIDE_SUFFIX}`;
    rename(path, aside);
    onProblem?.(new Failure(error.code, `${path} was corrupt, and is now kept as ${aside}`));
  }
}
