// The four model APIs that the agents speak, as far as a scripted model needs them. Each has:
//   path      which requests are its own
//   tools     the tools on offer, as { name, description }
//   news      what the agent added to the conversation since the model last spoke
//   stream    the server-sent events of a reply, which is { id, text } or { id, name, args }
//   whole     the same reply as one JSON body, for the agents that also ask without streaming

const since = (items, isFromModel) => items.slice(items.findLastIndex(isFromModel) + 1);

const anthropic = {
  path: /\/v1\/messages(\?|$)/,
  tools: (body) => body.tools ?? [],
  news: (body) => since(body.messages, ({ role }) => role === 'assistant'),
  whole: ({ id, text, name, args }) => ({
    id: `msg_${id}`,
    type: 'message',
    role: 'assistant',
    model: 'scripted',
    content: [name ? { type: 'tool_use', id: `toolu_${id}`, name, input: args } : { type: 'text', text }],
    stop_reason: name ? 'tool_use' : 'end_turn',
    usage: { input_tokens: 1, output_tokens: 1 },
  }),
  stream(reply) {
    const { content, stop_reason, ...message } = this.whole(reply);
    const [empty, delta] = reply.name
      ? [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(reply.args) }]
      : [{ text: '' }, { type: 'text_delta', text: reply.text }];
    return [
      { type: 'message_start', message: { ...message, content: [] } },
      { type: 'content_block_start', index: 0, content_block: { ...content[0], ...empty } },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason }, usage: message.usage },
      { type: 'message_stop' },
    ];
  },
};

/** A tool in a namespace is called `namespace.tool`. Arguments that are a string make a custom tool call. */
function responsesItem({ id, text, name: qualified, args }) {
  if (!qualified) return { type: 'message', id, role: 'assistant', content: [{ type: 'output_text', text }] };
  if (qualified === 'tool_search')
    return { type: 'tool_search_call', call_id: id, execution: 'client', arguments: args };
  const [name, namespace] = qualified.split('.').reverse();
  return typeof args === 'string'
    ? { type: 'custom_tool_call', call_id: id, namespace, name, input: args }
    : { type: 'function_call', call_id: id, namespace, name, arguments: JSON.stringify(args) };
}

const openAiResponses = {
  path: /\/responses$/,
  tools: (body) =>
    [body, ...body.input]
      .flatMap(({ tools = [] }) => tools)
      .flatMap((tool) =>
        tool.type === 'namespace'
          ? tool.tools.map((member) => ({ ...member, name: `${tool.name}.${member.name}` }))
          : { name: tool.type, ...tool },
      ),
  news: (body) => since(body.input, ({ type, role }) => role === 'assistant' || type?.endsWith('_call')),
  stream: (reply) => [
    { type: 'response.created', response: { id: reply.id } },
    { type: 'response.output_item.done', item: responsesItem(reply) },
    { type: 'response.completed', response: { id: reply.id } },
  ],
};

const openAiChat = {
  path: /\/chat\/completions$/,
  tools: (body) => (body.tools ?? []).map((tool) => tool[tool.type]),
  news: (body) => since(body.messages, ({ role }) => role === 'assistant'),
  whole({ id, text = null, name, args }) {
    const call = { index: 0, id, type: 'function', function: { name, arguments: JSON.stringify(args) } };
    const message = { role: 'assistant', content: text, tool_calls: name && [call] };
    return {
      id,
      object: 'chat.completion',
      created: 0,
      model: 'scripted',
      choices: [{ index: 0, message, finish_reason: name ? 'tool_calls' : 'stop' }],
      usage: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 },
    };
  },
  stream(reply) {
    const { choices, ...completion } = this.whole(reply);
    const [{ message, ...choice }] = choices;
    return [{ ...completion, object: 'chat.completion.chunk', choices: [{ ...choice, delta: message }] }];
  },
  lastEvent: '[DONE]',
};

const gemini = {
  path: /:(streamG|g)enerateContent/,
  tools: (body) => (body.tools ?? []).flatMap(({ functionDeclarations = [] }) => functionDeclarations),
  news: (body) => since(body.contents, ({ role }) => role === 'model'),
  whole: ({ text, name, args }) => ({
    candidates: [
      {
        content: { role: 'model', parts: [name ? { functionCall: { name, args } } : { text }] },
        finishReason: 'STOP',
      },
    ],
    usageMetadata: { promptTokenCount: 1, candidatesTokenCount: 1, totalTokenCount: 2 },
  }),
  stream(reply) {
    return [this.whole(reply)];
  },
};

export const MODEL_APIS = [anthropic, openAiResponses, openAiChat, gemini];
