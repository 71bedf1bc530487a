import type { Adapter } from "../adapter.ts";
import { protocol } from "./protocol.ts";
import { launch } from "./launch.ts";
import { setupFile } from "./setup_file.ts";
import { wiring } from "./wiring.ts";

export const cursor: Adapter = {
  name: protocol.name,
  label: "Cursor",
  protocol,
  wiring,
  launch,
  setupFile,
};
