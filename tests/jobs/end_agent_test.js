// What `stop` and a time-out end, and what they leave.
import { exists, readText } from "../../lib/system/files.ts";
import { isSameProcess, readProcessTable } from "../../lib/system/processes.ts";
import { findProgram } from "../../lib/system/shell.ts";
import { groupOf, start } from "../../scripts/lib/task.ts";
import { deepEqual, equal } from "../support/assert.js";
import { posixTest, until } from "../support/box.js";
import { fakeAgent, running, untilReady } from "../support/fake_agent.js";

// macOS has no setsid, and hides the environment of its own programs.
const linux = { ignore: Deno.build.os !== "linux" };

/** Puts `job NAME` on PATH, which notes its pid under that name, and stays. */
function prepare(box, ...agents) {
  for (const agent of agents) fakeAgent(box, agent);
  const note = `echo $$ >${box.root}/$1.new; mv ${box.root}/$1.new ${box.root}/$1.pid`;
  box.write(
    `${box.root}/bin/job`,
    `#!/bin/sh\nexec >/dev/null 2>&1\n${note}\nexec sleep 600\n`,
    0o755,
  );
}

/** Waits for these jobs, and returns a function that lists those which still run. */
async function jobs(box, ...names) {
  const pidOf = (name) => Number(readText(`${box.root}/${name}.pid`));
  await until("the jobs", () => names.every(pidOf));
  const seenAt = Date.now();
  const runs = (name) => isSameProcess(readProcessTable(), pidOf(name), seenAt);
  for (const name of names) {
    box.own({ kill: () => runs(name) && Deno.kill(pidOf(name), "SIGKILL") });
  }
  return () => names.filter(runs);
}

/** An agent that cleat has not launched. It leads a group. */
async function byHand(box, name, SCRIPT, env) {
  const options = box.options({ env: { SCRIPT, ...env } });
  const child = start([`${box.root}/bin/${name}`], {
    ...options,
    stdout: "piped",
    stderr: "null",
    detached: true,
  });
  box.own(groupOf(child));
  await untilReady(child);
  return child;
}

/** Starts a launch that runs past its time, and returns the function that lets cleat end it. */
function timedOut(box, script, agent = "claude") {
  // cleat lists the processes before it ends any, so a `ps` that waits holds it back.
  const ready = `${box.root}/ready`;
  const ps = exists(`${box.root}/ps`) ? `${box.root}/ps` : findProgram("ps");
  const gate =
    `[ ! -e ${box.root}/${agent}-launches ] || until [ -e ${ready} ]; do sleep 0.02; done`;
  box.write(`${box.root}/bin/ps`, `#!/bin/sh\n${gate}\nexec ${ps} "$@"\n`, 0o755);
  const args = ["open", "x", `--agent=${agent}`, "--prompt=go", "--timeout=0.5s"];
  const child = box.spawn(args, { env: { SCRIPT: `${script}\nwait_here` } }, { detached: true });
  box.own(groupOf(child));
  return async () => {
    box.write(ready, "");
    equal((await child.status).code, 124);
  };
}

const STRAYS =
  `(nohup job nohup &); (setsid job setsid &); (trap '' TERM; setsid job deaf &); env -i PATH="$PATH" job below &`;
const STRAY_NAMES = ["nohup", "setsid", "deaf", "below"];

posixTest("a time-out ends the jobs that have left the agent's tree", async (box) => {
  prepare(box, "gemini");
  const expire = timedOut(box, STRAYS, "gemini");
  const left = await jobs(box, ...STRAY_NAMES);
  await expire();
  deepEqual(left(), []);
}, linux);

posixTest("stop ends the jobs of a launched agent that exits politely", async (box) => {
  prepare(box, "claude");
  await running(
    box,
    ["open", "x", "--agent=claude"],
    `talk s; unset CLAUDE_PID; ${STRAYS} wait_here`,
  );
  const left = await jobs(box, ...STRAY_NAMES);
  equal((await box.json(["stop", "s"])).stopped, "politely");
  deepEqual(left(), []);
}, linux);

posixTest(
  "stop ends the jobs of an agent that was started by hand, and no other's",
  async (box) => {
    prepare(box, "claude");
    await byHand(
      box,
      "claude",
      `talk a; (setsid job marked &); (env -i PATH="$PATH" job grouped &); wait_here`,
    );
    await byHand(box, "claude", "talk b; (setsid job other &); wait_here");
    const left = await jobs(box, "marked", "grouped", "other");
    await box.ok(["stop", "a"]);
    deepEqual(left(), ["other"]);
  },
  linux,
);

posixTest(
  "stopping a nested agent leaves the jobs of the agent whose launch id it has inherited",
  async (box) => {
    prepare(box, "claude");
    const inner = "talk inner; (setsid job inner &); until [ -e over ]; do sleep 0.05; done";
    const outer = `talk outer; SCRIPT='${inner}' claude & (setsid job outer &); wait_here`;
    await running(box, ["open", "x", "--agent=claude"], outer);
    const left = await jobs(box, "inner", "outer");
    await box.ok(["stop", "inner"]);
    deepEqual(left(), ["outer"]);
  },
  linux,
);

posixTest(
  "stop leaves another conversation that the agent has started, with its launcher and jobs",
  async (box) => {
    prepare(box, "claude");
    const inner = "talk inner; (setsid job inner &); job below";
    const outer =
      `talk outer; (SCRIPT='${inner}' sh -c 'job beside & claude; :' &); (job own &); wait_here`;
    await running(box, ["open", "x", "--agent=claude"], outer);
    const left = await jobs(box, "inner", "below", "beside", "own");
    await box.ok(["stop", "outer"]);
    deepEqual(left(), ["inner", "below", "beside"]);
  },
  linux,
);

posixTest("a time-out ends a headless run below the agent", async (box) => {
  prepare(box, "claude");
  const expire = timedOut(box, "talk outer; SCRIPT='talk inner; exec job inner' claude &");
  const left = await jobs(box, "inner");
  await expire();
  deepEqual(left(), []);
}, linux);

posixTest("a server that the agent has started goes on, with what it runs", async (box) => {
  prepare(box, "claude", "codex");
  const expire = timedOut(
    box,
    "(SCRIPT='job served' codex app-server >/dev/null 2>&1 &); (job own &)",
  );
  const left = await jobs(box, "served", "own");
  await expire();
  deepEqual(left(), ["served"]);
}, linux);

posixTest(
  "a tmux server that the agent has started goes on, with the jobs of its windows",
  async (box) => {
    prepare(box, "claude");
    const tmux =
      `tmux -S ${box.root}/tmux -f /dev/null new-session -d '(setsid job stray &); job window'`;
    const expire = timedOut(box, `${tmux}; (job own &)`);
    const left = await jobs(box, "stray", "window", "own");
    await expire();
    deepEqual(left(), ["stray", "window"]);
  },
  { ignore: linux.ignore || !findProgram("tmux") },
);

/** Makes `ps` list the job `old` as an hour old, and with `isChild` as a child of the job `agent`. */
function ageJob(box, isChild) {
  const pids = `-v old="$(cat ${box.root}/old.pid)" -v agent="$(cat ${box.root}/agent.pid)"`;
  const change = `$1 == old && NF > 3 { $4 = "01:00:00"; ${isChild ? "$2 = agent" : ""} } 1`;
  box.write(
    `${box.root}/ps`,
    `#!/bin/sh\n${findProgram("ps")} "$@" | awk ${pids} '${change}'\n`,
    0o755,
  );
}

posixTest("a process that is older than its listed parent is not that one's child", async (box) => {
  prepare(box, "claude");
  box.own(start([`${box.root}/bin/job`, "old"], box.options()));
  ageJob(box, true);
  const expire = timedOut(box, "exec job agent");
  const left = await jobs(box, "old", "agent");
  await expire();
  deepEqual(left(), ["old"]);
});

posixTest("a job that an earlier owner of the agent's pid has marked goes on", async (box) => {
  prepare(box, "claude");
  ageJob(box, false);
  const expire = timedOut(box, "(job old &); exec job agent");
  const left = await jobs(box, "old", "agent");
  await expire();
  deepEqual(left(), ["old"]);
}, linux);

posixTest(
  "without a process list, a time-out still ends an agent that ignores SIGTERM",
  async (box) => {
    prepare(box, "claude");
    box.write(`${box.root}/ps`, "#!/bin/sh\nexit 1\n", 0o755);
    const expire = timedOut(box, "trap '' TERM; exec job agent");
    const left = await jobs(box, "agent");
    await expire();
    deepEqual(left(), []);
  },
);

posixTest("stop leaves the rest of the agent's pipeline", async (box) => {
  prepare(box, "claude");
  const env = { SCRIPT: "talk s; (job own &); wait_here" };
  const line = "set -m; claude | job piped & wait";
  box.own(start(["bash", "-c", line], { ...box.options({ env }), stderr: "null", detached: true }));
  const left = await jobs(box, "own", "piped");
  await box.ok(["stop", "s"]);
  deepEqual(left(), ["piped"]);
}, linux);

posixTest("a later process that has taken the pid of an ended job is not killed", async (box) => {
  prepare(box, "claude");
  // After the SIGTERM, one list lacks the job, and the later ones show a process with no parent.
  // cleat also asks ps about single processes, and such a call must not use up that one list.
  const pid = `-v pid="$(cat late.pid)"`;
  box.write(
    `${box.root}/ps`,
    `#!/bin/sh
cd ${box.root}
[ "$1" = -A ] || exec ${findProgram("ps")} "$@"
all=$(${findProgram("ps")} "$@")
list() { printf '%s\\n' "$all"; }
[ -e asked ] || { list; exit; }
mkdir ended 2>/dev/null && { list | awk ${pid} '$1 != pid'; exit; }
list | awk ${pid} '$1 == pid && NF > 3 { $2 = 1; $4 = "00:00" } 1'
`,
    0o755,
  );
  const job = `(trap '' TERM; exec env -i PATH="$PATH" job late) &`;
  const agent = `trap ': >${box.root}/asked' TERM; ${job}`;
  const expire = timedOut(box, agent);
  const left = await jobs(box, "late");
  await expire();
  deepEqual(left(), ["late"]);
});
