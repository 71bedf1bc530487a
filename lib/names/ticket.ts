import * as z from "zod/mini";
import { tolerate } from "../base/error.ts";
import { safeFileName } from "../base/file_name.ts";
import { listDir } from "../base/files.ts";
import { pooledLock, withLock } from "../base/lock.ts";
import { basename } from "../base/path.ts";
import { lazy, type Schema } from "../base/schema.ts";
import { readRecord, writeRecord } from "../state/record.ts";

export const TICKET_VARIABLE = "CLEAT_TICKET";

/** One launch of an agent. The launcher and the agent's hooks talk through it. */
export interface Ticket {
  agent: string;
  /** The name to bind, if any. */
  key: { project: string; name: string } | null;
  cwd: string;
  args: string[];
  /** The conversation that is being resumed. No other may take the name. */
  resumes: string | null;
  createdAt: string;
  launcherPid: number;
  childPid: number | null;
  /** The first process whose hook showed the ticket. Any other is a nested agent. */
  ownerPid: number | null;
  /** The kinds of event that have come, up to the first prompt. */
  seen: string[];
  /** The conversation of the first prompt, which spends the ticket. */
  redeemedBy: string | null;
  /** The launcher was told to stop, so the end that follows is not the user's. */
  interrupted: boolean;
}

const schema: Schema<Ticket> = lazy(() => {
  const [text, number] = [z.string(), z.number()];
  return z.object({
    agent: text,
    key: z.nullable(z.object({ project: text, name: text })),
    cwd: text,
    args: z.array(text),
    resumes: z.nullable(text),
    createdAt: text,
    launcherPid: number,
    childPid: z.nullable(number),
    ownerPid: z.nullable(number),
    seen: z.array(text),
    redeemedBy: z.nullable(text),
    interrupted: z.boolean(),
  });
});

export function ticketPath(dir: string, id: string): string {
  return `${dir}/tickets/${safeFileName(id)}.json`;
}

export function readTicket(path: string): Ticket | undefined {
  return readRecord(path, schema);
}

function ticketLock(dir: string, path: string): string {
  return pooledLock(`${dir}/locks/tickets`, basename(path));
}

/** Changes a ticket under its lock, if it still exists, and resolves to the result. */
export function amendTicket(
  dir: string,
  path: string,
  change: (ticket: Ticket) => Partial<Ticket> | Promise<Partial<Ticket>>,
): Promise<Ticket | undefined> {
  return withLock(ticketLock(dir, path), async () => {
    const old = readTicket(path);
    const ticket = old && { ...old, ...await change(old) };
    if (ticket) writeRecord(path, ticket);
    return ticket;
  });
}

/** The tickets of the launches that have not tidied up, newest first. */
export function listTickets(dir: string): Ticket[] {
  return listDir(`${dir}/tickets`, ".json")
    .flatMap((name) => tolerate(() => {}, () => readTicket(`${dir}/tickets/${name}`)) ?? [])
    .sort((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt));
}
