// An MCP server for the conformance scenarios. It serves every revision at /mcp, and only those before
// 2026-07-28 at /legacy.
import { toNodeHandler } from '@modelcontextprotocol/node';
import {
  createMcpHandler,
  hostHeaderValidationResponse,
  isLegacyRequest,
  localhostAllowedHostnames,
  ResourceNotFoundError,
  Server,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { ask, embedded, form, image, PIXEL, text, tools } from './fixture-tools.mjs';

const messages = (...blocks) => ({ messages: blocks.map((content) => ({ role: 'user', content })) });

const prompts = {
  test_simple_prompt: () => messages(text('A simple prompt.')),
  test_prompt_with_arguments: ({ arg1, arg2 }) => messages(text(`arg1='${arg1}', arg2='${arg2}'`)),
  test_prompt_with_embedded_resource: ({ resourceUri }) => messages(embedded(resourceUri), text('Read it.')),
  test_prompt_with_image: () => messages(image, text('Look at it.')),
  test_input_required_result_prompt: (_, context) =>
    ask(context, { user_context: form({ context: { type: 'string' } }) }, undefined, (answers) =>
      messages(text(answers)),
    ),
};

const resources = {
  'test://static-text': { mimeType: 'text/plain', text: 'Static text.' },
  'test://static-binary': { mimeType: 'image/png', blob: PIXEL },
  'test://watched-resource': { mimeType: 'text/plain', text: 'Watched.' },
};

function read(uri) {
  const id = /^test:\/\/template\/([^/]+)\/data$/.exec(uri)?.[1];
  const found = resources[uri] ?? (id && { mimeType: 'application/json', text: JSON.stringify({ id }) });
  if (!found) throw new ResourceNotFoundError(uri);
  return { contents: [{ uri, ...found }] };
}

function serverFor(ownTools, ownPrompts) {
  const capabilities = {
    tools: { listChanged: true },
    prompts: { listChanged: true },
    resources: { subscribe: true },
    logging: {},
    completions: {},
  };
  const server = new Server({ name: 'fixture', version: '1.0.0' }, { capabilities });
  const described = (table) => Object.keys(table).map((name) => ({ name, description: `About ${name}.` }));
  const handlers = {
    'tools/list': () => ({
      tools: described(ownTools).map((tool) => ({ ...tool, inputSchema: { type: 'object' } })),
    }),
    'tools/call': ({ params }, context) => ownTools[params.name](params.arguments ?? {}, context),
    'prompts/list': () => ({ prompts: described(ownPrompts) }),
    'prompts/get': ({ params }, context) => ownPrompts[params.name](params.arguments ?? {}, context),
    'resources/list': () => ({
      resources: described(resources).map((entry) => ({ ...entry, uri: entry.name })),
    }),
    'resources/templates/list': () => ({
      resourceTemplates: [{ name: 'data', uriTemplate: 'test://template/{id}/data' }],
    }),
    'resources/read': ({ params }) => read(params.uri),
    'resources/subscribe': () => ({}),
    'resources/unsubscribe': () => ({}),
    'completion/complete': ({ params }) => ({ completion: { values: [`${params.argument.value}is`] } }),
  };
  for (const [method, handler] of Object.entries(handlers)) server.setRequestHandler(method, handler);
  return server;
}

export async function startFixture() {
  const ownPrompts = { ...prompts };
  const ownTools = {
    ...tools,
    test_trigger_tool_change: () => grow(ownTools, tools.test_simple_text, modern.notify.toolsChanged),
    test_trigger_prompt_change: () =>
      grow(ownPrompts, prompts.test_simple_prompt, modern.notify.promptsChanged),
    touch_watched_resource() {
      const uri = 'test://watched-resource';
      modern.notify.resourceUpdated(uri);
      for (const { server } of sessions.values()) server.sendResourceUpdated({ uri }).catch(() => undefined);
      return tools.test_simple_text();
    },
  };
  function grow(table, entry, announce) {
    table[`added_${Object.keys(table).length}`] = entry;
    announce();
    return tools.test_simple_text();
  }

  const modern = createMcpHandler(() => serverFor(ownTools, ownPrompts), { legacy: 'reject' });
  const sessions = new Map();
  async function legacy(request) {
    const known = sessions.get(request.headers.get('mcp-session-id'));
    if (known) return known.transport.handleRequest(request);
    const server = serverFor(ownTools, ownPrompts);
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, { server, transport }),
    });
    await server.connect(transport);
    return transport.handleRequest(request);
  }
  async function fetch(request) {
    const refused = hostHeaderValidationResponse(request, localhostAllowedHostnames());
    if (refused) return refused;
    const old = request.url.endsWith('/legacy') || (await isLegacyRequest(request));
    return old ? legacy(request) : modern.fetch(request);
  }

  const http = createServer({ keepAliveTimeout: 0 }, toNodeHandler({ fetch }));
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${http.address().port}`;
  return {
    modernUrl: `${origin}/mcp`,
    legacyUrl: `${origin}/legacy`,
    close: () => http.close().closeAllConnections(),
  };
}
