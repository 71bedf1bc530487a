import { dirname } from "../system/path.ts";
import { fileSystemRoots, type Os } from "../system/platform.ts";

/** What a command keeps besides the state dir. None has network access. */
interface Grant {
  /** Read access everywhere, to find checkouts, programs and config files. */
  readAll?: boolean;
  /** Subprocesses, which no sandbox covers. */
  run?: boolean;
}

/** The permission table. A command adds the paths noted here when it narrows. */
const PERMISSIONS = {
  /** Also `once`, which reads its `--file` first. With `--rules` it also reads the project. */
  hook: {},
  /** `hook --rules`, until it has read its payload. */
  locating: { readAll: true, run: true },
  rules: { readAll: true },
  /** `once -- CMD` and `offer`, and the other hooks until they have read their payload. */
  wrapper: { run: true },
  ledger: {},
  /** Commands that judge liveness with `ps`, find a project, or start an agent. */
  episodes: { readAll: true, run: true },
  /** Also writes the folders of the config files. */
  install: { readAll: true },
  /** Also writes the repository's git dir and its folder of workspaces. */
  workspace: { readAll: true, run: true },
} satisfies Record<string, Grant>;

export type Profile = keyof typeof PERMISSIONS;

export interface ExtraPaths {
  read?: string[];
  write?: string[];
}

/**
 * The flags that an installed cleat starts with. The roots must be spelled out: a bare
 * `--allow-read` cannot be narrowed. With `stateDir`, they are for a build that only serves hooks.
 */
export function startFlags(os?: Os, stateDir?: string): string[] {
  const paths = stateDir ?? fileSystemRoots(os).join(",");
  const flags = ["--no-prompt", `--allow-read=${paths}`, `--allow-write=${paths}`, "--allow-env"];
  return stateDir ? flags : [...flags, "--allow-run", "--allow-sys=hostname,osUptime"];
}

/** Gives up, for good, everything that `profile` does not need. */
export function narrow(profile: Profile, stateDir: string, extra: ExtraPaths = {}): void {
  const { readAll, run }: Grant = PERMISSIONS[profile];
  const { permissions } = Deno;
  const keep = (name: "read" | "write", more: string[] = []) => {
    for (const path of [stateDir, ...more]) permissions.requestSync({ name, path });
    for (const path of fileSystemRoots()) permissions.revokeSync({ name, path });
  };
  if (!readAll) keep("read", extra.read);
  keep("write", extra.write);
  if (!run) permissions.revokeSync({ name: "run" });
}

/** Tries to read, write and run outside the state dir, in ways that change nothing if allowed. */
export function staysInside(stateDir: string): boolean {
  const absent = `${dirname(stateDir)}/${crypto.randomUUID()}/absent`;
  const attempts = [
    () => Deno.statSync(absent),
    () => Deno.removeSync(absent),
    () => new Deno.Command(absent).outputSync(),
  ];
  return attempts.every((attempt) => {
    try {
      attempt();
    } catch (error) {
      return error instanceof Deno.errors.NotCapable;
    }
  });
}
