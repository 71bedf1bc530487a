import type { Folder } from "../state/folder.ts";
import { LOCAL_STATES } from "./clone/local_state.ts";
import { PORTS } from "./tree/ports.ts";
import { TRASHES } from "./remove/registry.ts";

export const WORKSPACE_FOLDERS: Folder[] = [LOCAL_STATES, PORTS, TRASHES];
