// Times and paths as people read them.
import { isInside, resolve } from "../system/path.ts";
import { homeDir } from "../system/platform.ts";
import { DAY_MS } from "../system/time.ts";

export function duration(ms: number): string {
  if (Number.isNaN(ms)) return "?";
  for (const [unit, size] of [["d", DAY_MS], ["h", 3_600_000], ["m", 60_000]] as const) {
    if (ms >= size) return `${Math.floor(ms / size)}${unit}`;
  }
  return `${Math.max(0, Math.floor(ms / 1000))}s`;
}

export function age(time: string): string {
  return duration(Date.now() - Date.parse(time));
}

export function tilde(path: string): string {
  const given = homeDir();
  const home = given && resolve(given);
  return home && home !== "/" && isInside(path, home) ? `~${path.slice(home.length)}` : path;
}
