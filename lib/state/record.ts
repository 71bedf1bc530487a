// The state dir holds small files, one record in each. `state_dir.ts` finds it, `folder.ts` declares
// its folders, and this file reads and writes every record.
//
// A reader takes no lock, since a file is replaced whole: it decodes the text, checks the format
// number, and lets the schema fill in what an earlier release did not write. A writer takes the
// record's lock, reads it, sets it aside if it is corrupt, and writes it back with every field.
import type * as z from "zod/mini";
import { asFailure, Failure, hasCode, type OnProblem, unlessBug } from "../system/error.ts";
import { readText, rename, writeAtomic, type WriteOptions } from "../system/files.ts";
import {
  type Fields,
  fields,
  isObject,
  lazy,
  openObject,
  type Schema,
  validate,
} from "../system/schema.ts";

/** One kind of record. `Input` may lack the fields that have a default. */
export interface RecordKind<T, Input = unknown> {
  /** Raise it only where an older release would do harm by reading the record. */
  format: number;
  schema: Schema<T, Input>;
}

export type RecordOf<Kind> = Kind extends RecordKind<infer T> ? T : never;

/**
 * Declares a kind of record. A field needs a default if an older release never wrote it.
 * Use `openObject` and `openEnum` inside, so that a newer release's fields and words stay.
 */
export function recordKind<Shape extends z.core.$ZodShape>(
  format: number,
  shape: (fields: Fields) => Shape,
): RecordKind<z.output<z.ZodMiniObject<Shape>>, z.input<z.ZodMiniObject<Shape>>> {
  return { format, schema: lazy(() => openObject(shape(fields()))) };
}

/** A record with the default of each field that is not given. */
export function newRecord<T, Input>(kind: RecordKind<T, Input>, given: NoInfer<Input>): T {
  return validate(kind.schema, given, (cause) => new TypeError(`Cannot make a record: ${cause}`));
}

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

/** Decodes a record of this format or an earlier one. `source` says where the text came from. */
export function parseRecord<T>(source: string, text: string, kind: RecordKind<T>, codec = json): T {
  let value: unknown;
  try {
    value = codec.parse(text);
  } catch {
    throw corruptRecord(source, `it is not valid ${codec.name}`);
  }
  const { format, ...record } = isObject(value) ? value : { format: undefined };
  if (typeof format !== "number" || format < 1) {
    const cause = format === undefined
      ? "it has no format version"
      : "its format is no number from 1 up";
    throw corruptRecord(source, cause);
  }
  if (format > kind.format) {
    const cause = `it has format ${format}, and this release knows ${kind.format}`;
    throw new Failure("newer_format", `Cannot read ${source}: ${cause}`, { fix: "Upgrade cleat" });
  }
  return validate(kind.schema, record, (cause) => corruptRecord(source, cause));
}

export function formatRecord<T>(
  { format }: RecordKind<T>,
  record: NoInfer<T>,
  codec = json,
): string {
  return codec.stringify({ format, ...record });
}

export function readRecord<T>(path: string, kind: RecordKind<T>, codec = json): T | undefined {
  const text = readText(path);
  return text === undefined ? undefined : parseRecord(path, text, kind, codec);
}

/**
 * Callers read the record first, under its lock, and spread it into the new one. So a record of a
 * newer format is never replaced, and a newer release's fields stay.
 */
export function writeRecord<T>(
  path: string,
  kind: RecordKind<T>,
  record: NoInfer<T>,
  options: WriteOptions & { codec?: Codec } = {},
): void {
  writeAtomic(path, formatRecord(kind, record, options.codec), options);
}

/**
 * For a listing: a record that is damaged, forbidden or of a newer release is reported, and left
 * out. A bug is thrown.
 */
export function orReport<T>(onProblem: OnProblem, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    unlessBug(error);
    onProblem(asFailure(error));
  }
}

/** For a caller that another's bad record must not hold up. `ls` and `doctor` report that record. */
export function skipProblem(): void {}

/** For a caller that must not go on without every record. */
export function throwProblem(problem: Error): never {
  throw problem;
}

/** For a record that is only a hint, so that one which cannot be read counts as absent. */
export function ifIntact<T>(read: () => T): T | undefined {
  return orReport(skipProblem, read);
}

/** For a reader that must carry on: a corrupt record is reported, and treated as absent. */
export function unlessCorrupt<T>(read: () => T, onProblem?: OnProblem): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!hasCode(error, "corrupt_record")) throw error;
    onProblem?.(error);
  }
}

export const SET_ASIDE_SUFFIX = ".corrupt";

let onSetAside: OnProblem | undefined;

/** A command calls this once, so that no writer sets a record aside in silence. */
export function reportSetAsideTo(onProblem: OnProblem): void {
  onSetAside = onProblem;
}

/** For a writer, under its lock: a corrupt record is renamed, reported and treated as absent. */
export function orSetAside<T>(
  path: string,
  read: () => T,
  onProblem: OnProblem | undefined = onSetAside,
): T | undefined {
  return unlessCorrupt(read, () => {
    const aside = `${path}.${Date.now()}${SET_ASIDE_SUFFIX}`;
    rename(path, aside);
    onProblem?.(new Failure("corrupt_record", `${path} was corrupt, and is now kept as ${aside}`));
  });
}
