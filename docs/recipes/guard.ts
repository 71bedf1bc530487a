import { runHook } from "@cleat/cleat";

const FORCE_PUSH = /\bgit\b[^;&|\n]*\spush\b[^;&|\n]*\s(--force(?!-)|-[a-z]*f|\+\S)/;
const KEY = /AKIA[0-9A-Z]{16}|ghp_\w{36}|-----BEGIN [A-Z ]*PRIVATE KEY-----/;

await runHook((call) => {
  const { tool, endsTurn } = call.event;
  if (tool?.phase === "before") {
    if (FORCE_PUSH.test(tool.command ?? "")) call.deny("Use --force-with-lease.");
    if (KEY.test(tool.written ?? "")) call.deny("That is a key. Read it from the environment.");
  }
  if (endsTurn) {
    const tests = new Deno.Command("sh", { args: ["-c", "sh test.sh 2>&1"] }).outputSync();
    const output = new TextDecoder().decode(tests.stdout).slice(-2000);
    if (!tests.success) call.keepGoing(`The tests fail. Fix them first.\n${output}`);
  }
});
