import { runHook } from "@cleat/cleat";

await runHook(async (call) => {
  const { tool } = call.event;
  if (tool?.kind === "edit" && tool.paths.some((path) => path.endsWith(".sql"))) {
    await call.sayOnce("sql", "Never edit a released migration.");
  }
  if (tool?.phase === "before" && /push --force(?!-)/.test(tool.command ?? "")) {
    call.deny("Use --force-with-lease.");
  }
});
