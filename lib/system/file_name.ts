import { digest } from "./hash.ts";

export function isReservedOnWindows(name: string): boolean {
  // No `i` flag: the first such pattern loads the tables for case folding.
  return /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/.test(name.toLowerCase());
}

function escapeUnit(unit: string): string {
  const code = unit.charCodeAt(0);
  const hex = code.toString(16);
  return code < 256 ? `_${hex.padStart(2, "0")}` : `_u${hex.padStart(4, "0")}`;
}

/**
 * One path segment of at most 100 characters for a tuple. Different tuples get different names,
 * also on a disk that folds case or Unicode forms.
 */
export function safeFileName(...parts: string[]): string {
  const name = parts.map((part) => part.replace(/[^a-z0-9-]/g, escapeUnit)).join("+");
  if (name && name.length <= 100 && !isReservedOnWindows(name)) return name;
  return `${name.slice(0, 60)}~${digest(...parts)}`;
}
