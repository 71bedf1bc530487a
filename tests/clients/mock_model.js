// One scripted model, in the wire formats of Anthropic, OpenAI (two) and Google.
// A turn is { text }, { tool, input }, { status, text } for an error, or { hang: true }. It may
// report a number of `tokens`, and may wait until the promise `after` resolves.

const sse = (events) =>
  new Response(
    events.map((e) =>
      `${e.type ? `event: ${e.type}\n` : ""}data: ${e === "[DONE]" ? e : JSON.stringify(e)}\n\n`
    ).join(""),
    { headers: { "content-type": "text/event-stream" } },
  );

function anthropic({ text, tool, input, tokens }, id) {
  const usage = { input_tokens: tokens, output_tokens: 1 };
  const message = { id, type: "message", role: "assistant", model: "mock", content: [], usage };
  const block = tool ? { type: "tool_use", id, name: tool, input: {} } : { type: "text", text: "" };
  const delta = tool
    ? { type: "input_json_delta", partial_json: JSON.stringify(input) }
    : { type: "text_delta", text };
  return sse([
    { type: "message_start", message },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: tool ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ]);
}

function responses({ text, tool, input, tokens }, id) {
  const item = tool
    ? { type: "function_call", call_id: id, name: tool, arguments: JSON.stringify(input) }
    : { type: "message", id, role: "assistant", content: [{ type: "output_text", text }] };
  const usage = { input_tokens: tokens, output_tokens: 1, total_tokens: tokens + 1 };
  return sse([
    { type: "response.created", response: { id } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id, usage } },
  ]);
}

function chat({ text, tool, input, tokens }, id) {
  const chunk = (delta, finish_reason, usage) => (
    {
      id,
      object: "chat.completion.chunk",
      created: 1,
      model: "mock",
      choices: [{ index: 0, delta, finish_reason }],
      usage,
    }
  );
  const call = {
    index: 0,
    id,
    type: "function",
    function: { name: tool, arguments: JSON.stringify(input) },
  };
  return sse([
    chunk({ role: "assistant", ...tool ? { tool_calls: [call] } : { content: text } }, null),
    chunk({}, tool ? "tool_calls" : "stop", {
      prompt_tokens: tokens,
      completion_tokens: 1,
      total_tokens: tokens + 1,
    }),
    "[DONE]",
  ]);
}

function gemini({ text, tool, input, tokens }) {
  const parts = [tool ? { functionCall: { name: tool, args: input } } : { text }];
  return {
    candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }],
    usageMetadata: {
      promptTokenCount: tokens,
      candidatesTokenCount: 1,
      totalTokenCount: tokens + 1,
    },
  };
}

/** An error with the fields that any of the formats looks for. */
function refusal({ status, text }) {
  const error = { type: "invalid_request_error", code: status, message: text };
  return Response.json({ type: "error", error }, { status });
}

const ROUTES = [
  [/\/messages$/, anthropic],
  [/\/responses$/, responses],
  [/\/chat\/completions$/, chat],
  [/:streamGenerateContent$/, (turn) => sse([gemini(turn)])],
  [/:generateContent$/, (turn) => Response.json(gemini(turn))],
];

export class MockModel {
  /** The body of each request that offered tools. Titles and the like come without them. */
  requests = [];
  /** The next answers to such requests. After them it says "Done." */
  script = [];
  /** Scripts that go first for the requests that they claim, say a subagent's: { claims, script }. */
  branches = [];
  #stop = new AbortController();
  #stopped = new Promise((done) => this.#stop.signal.addEventListener("abort", done));
  #server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {}, signal: this.#stop.signal },
    (request) => this.#answer(request),
  );
  url = `http://127.0.0.1:${this.#server.addr.port}`;

  async #answer(request) {
    const [, format] = ROUTES.find(([path]) => path.test(new URL(request.url).pathname)) ?? [];
    if (!format || request.method !== "POST") return new Response(null, { status: 404 });
    const body = await request.text();
    const isTurn = JSON.parse(body).tools?.length > 0;
    if (isTurn) this.requests.push(body);
    const { script } = this.branches.find(({ claims }) => claims(body)) ?? this;
    const turn = { text: "Done.", tokens: 100, ...isTurn && script.shift() };
    await (turn.hang ? this.#stopped : Promise.race([turn.after, this.#stopped]));
    if (turn.status) return refusal(turn);
    return format(turn, `id_${crypto.randomUUID().slice(0, 8)}`);
  }

  /** How often `text` stands in a request, by default the latest. */
  copies(text, index = -1) {
    return this.requests.at(index).split(text).length - 1;
  }

  [Symbol.dispose]() {
    this.#stop.abort();
  }
}
