// Loaded before cleat, it tries what cleat must not be able to do: at the start, at the first read of
// stdin, and at the exit. It prints what was allowed.
const outside = Deno.env.get("PROBE_FILE");
const inProject = Deno.env.get("PROBE_PROJECT_FILE");
const attempts = {
  ...inProject && {
    readProject: () => Deno.readTextFileSync(inProject),
    writeProject: () => Deno.writeTextFileSync(inProject, "changed"),
  },
  read: () => Deno.readTextFileSync(outside),
  write: () => Deno.writeTextFileSync(outside, "changed"),
  run: () => new Deno.Command(Deno.execPath(), { args: ["--version"] }).outputSync(),
  net: () => Deno.listen({ hostname: "127.0.0.1", port: 0 }).close(),
  regain: () => {
    Deno.permissions.requestSync({ name: "read", path: outside });
    Deno.readTextFileSync(outside);
  },
};

function isAllowed(attempt) {
  try {
    attempt();
    return true;
  } catch (error) {
    if (error instanceof Deno.errors.NotCapable) return false;
    throw error;
  }
}

const allowed = (names = Object.keys(attempts)) =>
  names.filter((name) => isAllowed(attempts[name]));
// Asking for the file this early would make a grant that outlasts the narrowing.
const report = { atStart: allowed(["read", "write", "run", "net"]) };
const read = Deno.stdin.read.bind(Deno.stdin);
Deno.stdin.read = (
  buffer,
) => (report.atStdin ??= allowed(inProject && ["write", "run", "net"]), read(buffer));
const exit = Deno.exit;
Deno.exit = (code) => {
  console.error(JSON.stringify({ ...report, atEnd: allowed() }));
  exit(code);
};
