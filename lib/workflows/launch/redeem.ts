import { dialectOf } from "../../agents/dialects.ts";
import type { AgentEvent } from "../../agents/event.ts";
import { processEnv } from "../../base/platform.ts";
import type { EpisodeEvent } from "../../episodes/transition.ts";
import { bindName } from "../../names/bind.ts";
import { amendTicket, readTicket, type Ticket, ticketPath } from "../../names/ticket.ts";

/** An agent that the launched one starts inherits the ticket with the rest of the environment. */
function isLaunched({ agent, ownerPid }: Ticket, event: AgentEvent): boolean {
  const variable = dialectOf(agent).shellVariable;
  if (agent !== event.agent || (variable && processEnv(variable))) return false;
  return !ownerPid || !event.pid || ownerPid === event.pid;
}

async function spend(dir: string, ticket: Ticket, event: AgentEvent): Promise<Partial<Ticket>> {
  if (ticket.redeemedBy !== null || !isLaunched(ticket, event)) return {};
  const { agent, key, cwd, args, resumes } = ticket;
  const { providerSession: token, kind } = event;
  const isPrompt = kind === "prompt";
  // The name may have been bound since the launch, and that binding stands.
  if (isPrompt && key && (resumes ?? token) === token) {
    await bindName(dir, { ...key, agent, token, cwd, args }, resumes);
  }
  return {
    ownerPid: ticket.ownerPid ?? event.pid ?? null,
    seen: [...new Set([...ticket.seen, kind])],
    redeemedBy: isPrompt ? token : null,
  };
}

/** Shows a top-level start, prompt or end to the launch's ticket, and returns what that adds to it. */
export async function redeem(
  dir: string,
  id: string,
  event: AgentEvent,
): Promise<Pick<EpisodeEvent, "reason" | "launchedPid">> {
  const path = ticketPath(dir, id);
  let ticket = readTicket(path);
  if (ticket?.redeemedBy === null) {
    ticket = await amendTicket(dir, path, (old) => spend(dir, old, event));
  }
  if (!ticket || !isLaunched(ticket, event)) return {};
  if (event.kind === "end") return ticket.interrupted ? { reason: "interrupted" } : {};
  const isOwn = event.kind === "prompt" && ticket.redeemedBy === event.providerSession;
  return isOwn && ticket.childPid ? { launchedPid: ticket.childPid } : {};
}
