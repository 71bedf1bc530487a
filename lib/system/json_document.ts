import {
  applyEdits,
  createScanner,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { Failure } from "./error.ts";

export type JsonPath = (string | number)[];

/**
 * A config file's text, changed by splicing. The library's own `modify` reformats the lines that it
 * touches and drops the comments beside a removed entry.
 */
export class JsonDocument {
  readonly #path: string;
  #text: string;
  #root!: Node;

  /** Refuses a text that does not parse, with the line and the cause. */
  constructor(path: string, text: string) {
    this.#path = path;
    this.#text = text;
    if (!this.#tokenAfter(0)) {
      this.#text += `${/[^\n\ufeff]$/.test(text) ? this.#eol : ""}{}${this.#eol}`;
    }
    this.#parse();
  }

  get text(): string {
    return this.#text;
  }

  /** A space in place of a byte-order mark keeps every offset right. */
  get #source(): string {
    return this.#text.replace(/^\ufeff/, " ");
  }

  get #eol(): string {
    return this.#text.includes("\r\n") ? "\r\n" : "\n";
  }

  #parse(): void {
    const errors: ParseError[] = [];
    this.#root = parseTree(this.#source, errors, { allowTrailingComma: true })!;
    if (errors.length) {
      const cause = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&").toLowerCase();
      throw this.#refusal(errors[0].offset, cause);
    }
    if (this.#root.type !== "object") throw this.#refusal(this.#root.offset, "an object expected");
  }

  #refusal(offset: number, cause: string): Failure {
    const line = this.#text.slice(0, offset).split("\n").length;
    return new Failure(
      "bad_config",
      `Cannot use ${this.#path}, line ${line}: ${cause}`,
      { fix: "Fix it, and try again" },
    );
  }

  /** The next token that is not a comment. */
  #tokenAfter(offset: number): { char: string; offset: number } | undefined {
    const scanner = createScanner(this.#source, true);
    scanner.setPosition(offset);
    scanner.scan();
    const at = scanner.getTokenOffset();
    return at < this.#text.length ? { char: this.#text[at], offset: at } : undefined;
  }

  #commaAfter(node: Node): number | undefined {
    const token = this.#tokenAfter(node.offset + node.length);
    return token?.char === "," ? token.offset : undefined;
  }

  #indentAt(offset: number): string {
    return this.#text.slice(this.#text.lastIndexOf("\n", offset) + 1).match(/^[ \t]*/)![0];
  }

  /** Of two equal keys the last counts, as it does for the agents. */
  #find(path: JsonPath): Node | undefined {
    return path.reduce<Node | undefined>(
      (node, step) =>
        typeof step === "number" ? node?.children?.[step] : node?.children
          ?.findLast((child) => child.type === "property" && child.children![0].value === step)
          ?.children?.[1],
      this.#root,
    );
  }

  #splice(...edits: [offset: number, length: number, content: string][]): void {
    this.#text = applyEdits(
      this.#text,
      edits.map(([offset, length, content]) => ({ offset, length, content })),
    );
    this.#parse();
  }

  get(path: JsonPath): unknown {
    const node = this.#find(path);
    return node && getNodeValue(node);
  }

  /** Makes sure that `path` holds an object or an array, adding an empty one if it is missing. */
  ensure(path: string[], type: "object" | "array"): void {
    const node = this.#find(path);
    if (!node) this.append(path.slice(0, -1), type === "array" ? [] : {}, path.at(-1));
    else if (node.type !== type) {
      throw this.#refusal(node.offset, `"${path.at(-1)}" must be an ${type}`);
    }
  }

  /** Adds a last item to the array at `path`, or with `key` a last property to the object. */
  append(path: JsonPath, value: unknown, key?: string): void {
    const parent = this.#find(path)!;
    const last = parent.children!.at(-1);
    const close = parent.offset + parent.length - 1;
    const tail = this.#text.slice(0, close).trimEnd().length;
    const lines = (node: Node) =>
      this.#text.slice(node.offset, node.offset + node.length).includes("\n");
    const isInline = last ? !lines(parent) : parent !== this.#root && this.#isMinified(parent);
    const first = this.#root.children![0];
    const unit = first && this.#indentAt(first.offset) || "  ";
    const outer = this.#indentAt(parent.offset);
    const sibling = last && this.#indentAt(last.offset);
    const newline = isInline
      ? ""
      : this.#eol + (sibling && sibling !== outer ? sibling : outer + unit);
    const name = key === undefined ? "" : `${JSON.stringify(key)}:${isInline ? "" : " "}`;
    const item = newline + name +
      JSON.stringify(value, null, isInline ? "" : unit).replaceAll("\n", newline);

    if (!last) this.#splice([tail, 0, item + (isInline || lines(parent) ? "" : this.#eol + outer)]);
    else if (this.#commaAfter(last) !== undefined) this.#splice([tail, 0, `${item},`]);
    else {
      const end = last.offset + last.length;
      this.#splice([end, tail - end, `,${this.#text.slice(end, tail)}${item}`]);
    }
  }

  /** Whether `node` shares its line with the bracket that opens its container. */
  #isMinified(node: Node): boolean {
    const container = node.parent!.type === "property" ? node.parent!.parent! : node.parent!;
    return !this.#text.slice(container.offset, node.offset).includes("\n");
  }

  /** Sets a property, or with `undefined` removes it. */
  set(path: JsonPath, value: unknown): void {
    const node = this.#find(path);
    if (!node) this.append(path.slice(0, -1), value, String(path.at(-1)));
    else if (value !== undefined) this.#splice([node.offset, node.length, JSON.stringify(value)]);
    // Of two equal keys, the first would count next.
    else while (this.#find(path)) this.remove(path);
  }

  /** Removes an item or a property with its comma, and leaves the comments around it. */
  remove(path: JsonPath): void {
    const value = this.#find(path)!;
    const node = value.parent!.type === "property" ? value.parent! : value;
    const siblings = node.parent!.children!;
    const previous = siblings[siblings.indexOf(node) - 1];
    const end = node.offset + node.length;
    const comma = this.#commaAfter(node) ?? (previous && this.#commaAfter(previous));
    const before = this.#text.slice(0, node.offset).trimEnd();
    // What follows on this line must not slide up into a line comment.
    const isUnsafe = /\/\/.*$/.test(before) && !/^,?[ \t]*\r?\n/.test(this.#text.slice(end));
    const start = isUnsafe ? node.offset : before.length;
    if (comma === undefined) this.#splice([start, end - start, ""]);
    else this.#splice([start, end - start, ""], [comma, 1, ""]);

    const parent = this.#find(path.slice(0, -1))!;
    if (this.isBlank(path.slice(0, -1))) this.#splice([parent.offset + 1, parent.length - 2, ""]);
  }

  /** Whether the object or array at `path` holds nothing, not even a comment. */
  isBlank(path: JsonPath): boolean {
    const node = this.#find(path);
    return !!node &&
      /^[[{]\s*[\]}]$/.test(this.#text.slice(node.offset, node.offset + node.length));
  }
}
