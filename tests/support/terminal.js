import { check, exec } from "../../scripts/lib/task.ts";
import { until } from "./box.js";

/** A shell in a tmux server of its own. */
export class Terminal {
  #box;
  #pane;

  static async start(box) {
    const terminal = new Terminal();
    terminal.#box = box;
    await terminal.#create("new-session", "-x", "120", "-y", "40", "sh");
    return terminal;
  }

  /** Runs a shell line in a new window of the same server. */
  async window(line) {
    const terminal = new Terminal();
    terminal.#box = this.#box;
    await terminal.#create("new-window", "sh", "-c", line);
    return terminal;
  }

  /** The window of that name on the same server. */
  sibling(name) {
    const terminal = new Terminal();
    terminal.#box = this.#box;
    terminal.#pane = `:=${name}`;
    return terminal;
  }

  async #create(verb, ...args) {
    this.#pane = (await this.#tmux(verb, "-d", "-P", "-F", "#{pane_id}", ...args)).trim();
  }

  /** The process that the pane started. */
  async pid() {
    return Number(await this.format("#{pane_pid}"));
  }

  async format(text) {
    return (await this.#tmux("display-message", "-p", "-t", this.#pane, text)).trim();
  }

  resize(columns, rows) {
    return this.#tmux("resize-window", "-t", this.#pane, "-x", `${columns}`, "-y", `${rows}`);
  }

  /** Closes this pane, and leaves the others. */
  close() {
    return this.#tmux("kill-pane", "-t", this.#pane);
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
    return this.#tmux("send-keys", "-t", this.#pane, ...keys);
  }

  async enter(line) {
    await this.keys("-l", line);
    await until("the echo", async () => (await this.screen()).includes(line));
    await this.keys("Enter");
  }

  screen(...flags) {
    return this.#tmux("capture-pane", "-t", this.#pane, "-p", "-J", ...flags);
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
