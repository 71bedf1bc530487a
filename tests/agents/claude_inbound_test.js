import assert from "node:assert/strict";
import { inbound } from "../../lib/agents/claude/inbound.ts";

Deno.test("a company's refusal of messages holds against the user's accept", () => {
  const dir = Deno.makeTempDirSync();
  try {
    Deno.writeTextFileSync(`${dir}/settings.json`, '{"crossSessionInbound": "accept"}');
    assert.equal(inbound(dir, dir, dir), undefined);
    Deno.writeTextFileSync(`${dir}/managed-settings.json`, '{"crossSessionInbound": "refuse"}');
    assert.equal(inbound(dir, dir, dir)?.refuses, true);
  } finally {
    Deno.removeSync(dir, { recursive: true });
  }
});
