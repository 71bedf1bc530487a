import assert from "node:assert/strict";
import { inbound } from "../../lib/agents/claude/inbound.ts";
import { posixTest, test } from "../support/box.js";

const REFUSE = '{"crossSessionInbound": "refuse"}';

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

test("a refusal counts in a file of managed-settings.d, unless that is hidden", (box) => {
  const dir = box.root;
  box.write(`${dir}/managed-settings.d/.old.json`, REFUSE);
  box.write(`${dir}/managed-settings.d/10.json.bak`, REFUSE);
  assert.equal(inbound(dir, dir, dir), undefined);
  box.write(`${dir}/managed-settings.d/10.json`, REFUSE);
  assert.match(inbound(dir, dir, dir)?.reason, /"refuse" in .*10\.json$/);
});

posixTest("a refusal counts in settings that are a link", (box) => {
  const dir = box.root;
  Deno.symlinkSync(box.write(`${dir}/dotfiles/claude.json`, REFUSE), `${dir}/settings.json`);
  assert.equal(inbound(dir, dir, dir)?.refuses, true);
});
