/** Something that `doctor` saw. Only a `broken` one fails the check. */
export interface Finding {
  level: "broken" | "warning";
  code: string;
  message: string;
  fix: string;
}

export function broken(code: string, message: string, fix: string): Finding {
  return { level: "broken", code, message, fix };
}

export function warning(code: string, message: string, fix: string): Finding {
  return { level: "warning", code, message, fix };
}

/** Nothing is wrong, but cleat would see more with this changed. */
export type Advice = Omit<Finding, "level">;
