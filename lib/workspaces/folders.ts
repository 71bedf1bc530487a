import type { Folder } from "../state/folder.ts";
import { BINDINGS } from "./clone/local_state.ts";
import { PORTS } from "./tree/ports.ts";
import { TRASHES } from "./remove/registry.ts";

export const WORKSPACE_FOLDERS: Folder[] = [BINDINGS, PORTS, TRASHES];
