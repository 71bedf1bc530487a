import { tmpdir } from "node:os";

/** Outside the checkout, so that Deno never takes the clients for this project's packages. */
export const CLIENTS_DIR = Deno.env.get("CLEAT_CLIENTS_DIR") ??
  `${tmpdir()}/cleat-clients-${Deno.uid()}`;

/** A Node for the clients, on a machine whose own is too old for some of them. */
export const NODE_DIR = `${CLIENTS_DIR}/node`;
