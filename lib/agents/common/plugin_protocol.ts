import type { Protocol } from "../protocol.ts";

/** The replies that cleat's own plugins heed, beyond those of a home-made agent. */
export const PLUGIN_REPLIES: Pick<Protocol, "goOn" | "notice"> = {
  goOn: { reply: (goOn) => ({ goOn }) },
  notice: (notice) => ({ notice }),
};
