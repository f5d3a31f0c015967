// A model on loopback that holds each request until a test gives its reply.
import { randomBytes } from 'node:crypto';
import { EventEmitter, on, once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';
import { MODEL_APIS } from './model-apis.mjs';

/** Ids and tags, which a model is not shown as text. */
const PLUMBING = /^(type|role|id|name|cache_control|.*_id|.*_metadata.*)$/;

function textsIn(value) {
  if (typeof value === 'string') return [value];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => (PLUMBING.test(key) ? [] : textsIn(inner)));
}

function sendJson(response, status, body) {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

function sendEvents(response, events, lastEvent) {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const event of events)
    response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
  response.end(lastEvent && `data: ${lastEvent}\n\n`);
}

/**
 * `nextTurn()` resolves with the agent's next request: its `body`, the `tools` on offer, the `text` that the
 * model has not read before, and `reply`, which takes `{ text }` or `{ name, args }`.
 */
export async function startScriptedModel() {
  const requests = new EventEmitter();
  const turns = on(requests, 'turn');

  async function serve(request, response) {
    if (/count_?tokens/i.test(request.url))
      return sendJson(response, 200, { input_tokens: 1, totalTokens: 1 });
    const api = request.method === 'POST' && MODEL_APIS.find(({ path }) => path.test(request.url));
    if (!api) return sendJson(response, 404, { error: { message: `No model at ${request.url}` } });

    const zipped = request.headers['content-encoding'] === 'gzip';
    const body = await json(zipped ? request.pipe(createGunzip()) : request);
    function reply(step) {
      const named = { id: `call${randomBytes(8).toString('hex')}`, ...step };
      if (body.stream || request.url.includes(':stream'))
        sendEvents(response, api.stream(named), api.lastEvent);
      else sendJson(response, 200, api.whole(named));
    }
    const tools = api.tools(body);
    // A request with no tools is for a title or a summary, and no part of the conversation.
    if (tools.length === 0) return reply({ text: 'A test' });
    const news = api.news(body);
    requests.emit('turn', { body, tools, news, text: textsIn(news).join('\n'), reply });
  }

  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    serve(request, response).catch((error) => sendJson(response, 400, { error: { message: error.stack } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    nextTurn: async () => (await turns.next()).value[0],
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
