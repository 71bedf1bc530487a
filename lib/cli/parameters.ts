import { text } from "./command.ts";

export const episodeArg = text("episode", "An episode's id, the start of one, or a name");
export const nameArg = text("name", "A conversation's name in this project");
export const agentFlag = text("A", "The agent");
export const sessionFlag = text("ID", "The agent's own id for the conversation");
export const workspaceArg = text("ws", "A workspace's name, or its path");
