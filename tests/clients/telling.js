// Tells one real client something at each moment of the table in docs/agents.md.
import { listDir, readText } from "../../lib/system/files.ts";
import { ROOT } from "../../scripts/lib/task.ts";
import { deepEqual, equal, match, ok } from "../support/assert.js";
import { until } from "../support/box.js";

export const MOMENTS = ["Busy", "Idle, with a draft", "At a dialog", "After Esc"];

/** The receipts that the manual promises for a client, in the order of `MOMENTS`. */
export function promisedFor(label) {
  const [head, , ...rows] = readText(`${ROOT}/docs/agents.md`).split("\n## Messages\n")[1]
    .match(/(^\|.*\n)+/m)[0].trim().split("\n")
    .map((line) => line.split("|").slice(1, -1).map((cell) => cell.trim().replaceAll("`", "")));
  deepEqual(head.slice(1), MOMENTS);
  return rows.find(([client]) => client === label).slice(1);
}

/** Every message ends with what some clients escape. */
export const TAIL = ` <a> & "b" 'c'`;

/** The transcript has each message once, as the user's words, and no text of cleat's. `find` sees them. */
export async function checkStored(box, job, messages) {
  const { turns } = await box.json(["show", job, "--transcript"]);
  const texts = turns.filter(({ role }) => role === "user").map(({ text }) => text);
  deepEqual(
    texts.filter((text) => /note-|MAIL-|HOOK-|message/.test(text)),
    messages.map((text) => text + TAIL),
  );
  deepEqual(texts, [...new Set(texts)]);
  equal((await box.json(["find", ...messages])).length, 1);
}

/** `client` is at its prompt, is wired with `--messages`, and asks before it runs a command. */
export async function tellAtEachMoment({ box, model, t }, client, label) {
  await client.say("first-question");
  const [{ id }] = await box.json(["ls"]);
  const receipts = [];
  const tell = async (text) => {
    const told = await box.json(["tell", id, text + TAIL]);
    receipts.push(told.status);
    if (told.status !== "delivered") match(told.reason, /\w/);
    return told.status;
  };
  const isIdle = () => until("idle", async () => (await box.json(["ls"]))[0].state === "idle");
  const arrives = async (text, answer) => {
    await client.answered(answer);
    equal(model.copies(text), 1);
    await isIdle();
  };
  /** A message that is held goes with the user's next prompt. */
  const tellIdle = async (text, check) => {
    await isIdle();
    const before = model.requests.length;
    model.script = [{ text: `re-${text}` }];
    const status = await tell(`note-${text}`);
    if (status === "delivered") await client.terminal.waitFor(new RegExp(`re-${text}`));
    else equal(model.requests.length, before);
    await check?.();
    if (status === "held") await client.prompt(`next-${text}`, { text: `re-${text}` });
    await until("the request", () => model.copies(`note-${text}`));
    equal(model.copies(`note-${text}`), 1);
    await client.terminal.keys("C-u");
    await arrives(`note-${text}`, `re-${text}`);
  };

  await t.step(MOMENTS[0], async () => {
    const { promise: after, resolve } = Promise.withResolvers();
    await client.prompt("work", { after, text: "work-done" }, { text: "re-busy" });
    await tell("note-busy");
    const asked = box.json(["tell", id, `note-asked${TAIL}`, "--wait", "--timeout", "60s"]);
    const mail = () => readText(`${box.state}/mail/${listDir(`${box.state}/mail`, ".json")[0]}`);
    await until("the second message", () => mail()?.includes("note-asked"));
    resolve();
    equal((await asked).reply, "re-busy");
    await arrives("note-busy", "re-busy");
    equal(model.copies("note-asked"), 1);
  });

  await t.step(MOMENTS[1], async () => {
    await client.terminal.keys("-l", "half-typed");
    await client.terminal.waitFor(/half-typed/);
    await tellIdle("idle", () => client.terminal.waitFor(/half-typed/));
    equal(model.copies("half-typed"), 0);
  });

  await t.step(MOMENTS[2], async () => {
    await client.prompt("run", client.ui.shell("touch made"), { text: "re-dialog" });
    await client.terminal.waitFor(client.ui.dialog);
    await tell("note-dialog");
    const asked = box.json(["tell", id, `note-too${TAIL}`, "--wait", "--timeout", "60s"]);
    const mail = () => readText(`${box.state}/mail/${listDir(`${box.state}/mail`, ".json")[0]}`);
    await until("the second message", () => mail()?.includes("note-too"));
    ok(client.ui.dialog.test(await client.terminal.screen()), "The dialog has gone");
    await client.press("Enter");
    equal((await asked).reply, "re-dialog");
    await arrives("note-dialog", "re-dialog");
  });

  await t.step(MOMENTS[3], async () => {
    await client.prompt("never-answered", { hang: true });
    await client.interrupt();
    await tellIdle("escape");
  });

  await checkStored(box, id, [
    // Qwen Code does not store what a hook says at the end of a turn.
    ...client.agent === "qwen" ? [] : ["note-busy", "note-asked"],
    "note-idle",
    "note-dialog",
    "note-too",
    "note-escape",
  ]);
  deepEqual(receipts, promisedFor(label));
  deepEqual(listDir(`${box.state}/mail`), []);
}
