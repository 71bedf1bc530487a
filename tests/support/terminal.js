import { check, exec } from "../../scripts/lib/task.ts";
import { until } from "./box.js";

/** A shell in a tmux server of its own. */
export class Terminal {
  #box;

  static async start(box) {
    const terminal = new Terminal();
    terminal.#box = box;
    await terminal.#tmux("new-session", "-d", "-x", "120", "-y", "40", "sh");
    return terminal;
  }

  #command(args) {
    return [
      ["tmux", "-u", "-f", "/dev/null", "-S", `${this.#box.root}/tmux`, ...args],
      this.#box.options(),
    ];
  }

  #tmux(...args) {
    return check(...this.#command(args));
  }

  keys(...keys) {
    return this.#tmux("send-keys", ...keys);
  }

  async enter(line) {
    await this.keys("-l", line);
    await until("the echo", async () => (await this.screen()).includes(line));
    await this.keys("Enter");
  }

  screen(...flags) {
    return this.#tmux("capture-pane", "-p", "-J", ...flags);
  }

  async waitFor(pattern) {
    let screen;
    try {
      return await until(pattern, async () => pattern.test(screen = await this.screen()) && screen);
    } catch (error) {
      throw new Error(`${error.message} on this screen:\n${screen}`);
    }
  }

  async [Symbol.asyncDispose]() {
    await exec(...this.#command(["kill-server"]));
  }
}
