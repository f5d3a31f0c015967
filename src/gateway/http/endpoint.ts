import {
  INVALID_REQUEST,
  localhostAllowedHostnames,
  localhostAllowedOrigins,
  PARSE_ERROR,
  validateHostHeader,
  validateOriginHeader,
} from '@modelcontextprotocol/server';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { homedir } from 'node:os';
import { isTooDeep } from '../../json/values';
import { TOO_DEEP, tooLarge } from '../socket/hello';
import { HttpAgent } from './agent';
import { refusal, respond } from './response';
import type { HostParts } from '../parts';
import type { SessionRegistry } from '../session-registry';
import { parseMessage } from '../../mcp/parse-message';

/** Streamable HTTP on loopback. A request's body is read only once its headers have passed. */
export class HttpEndpoint {
  private readonly agents = new Map<string, HttpAgent>();

  constructor(
    private readonly parts: HostParts,
    private readonly registry: SessionRegistry,
  ) {}

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = urlOf(request);
    if (url instanceof Response) return respond(response, url);
    const helper = url.searchParams.get('helper') ?? undefined;
    const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1] ?? '';
    const refused = this.check(request, token, helper);
    if (refused) return respond(response, refused);

    let body: unknown;
    if (request.method === 'POST') {
      const limit = this.parts.config().limits.messageBytes;
      const bytes = await readBody(request, limit);
      if (!bytes) return respond(response, refusal(413, INVALID_REQUEST, tooLarge(limit)));
      body = parseMessage(bytes.toString());
      if (body === undefined) return respond(response, refusal(400, PARSE_ERROR, 'The body is not JSON.'));
      if (isTooDeep(body)) return respond(response, refusal(400, INVALID_REQUEST, TOO_DEEP));
    }
    // The idle timeout guards the reading of a request. A reply may take as long as its call does.
    response.setTimeout(0);
    await this.agentFor(token, helper).handle(url, request, body, response);
  }

  /** Ends the streams of tokens that have been removed. */
  dropRevoked(): void {
    for (const agent of this.agents.values()) if (agent.revoked) agent.end();
  }

  close(): void {
    for (const agent of this.agents.values()) agent.end();
  }

  private check({ method }: IncomingMessage, token: string, helper?: string) {
    const known = this.agents.get(this.secretOf(token, helper));
    if (known ? known.revoked : !this.parts.profiles.byToken(token)) {
      const advice = "Send an agent's token as Authorization: Bearer. callkeeper setup makes one.";
      return refusal(401, INVALID_REQUEST, advice, { 'www-authenticate': 'Bearer realm="callkeeper"' });
    }
    if (!['POST', 'GET', 'DELETE'].includes(method ?? '')) {
      return refusal(405, INVALID_REQUEST, 'Method not allowed.', { allow: 'GET, POST, DELETE' });
    }
    if (helper === undefined || Object.hasOwn(this.parts.config().mcpServers, helper)) return undefined;
    return refusal(404, INVALID_REQUEST, `Callkeeper has no helper named "${helper}".`);
  }

  private secretOf(token: string, helper: string | undefined): string {
    return JSON.stringify([token, this.parts.paths.id, helper]);
  }

  private agentFor(token: string, helper: string | undefined): HttpAgent {
    const { parts, registry } = this;
    const secret = this.secretOf(token, helper);
    let agent = this.agents.get(secret);
    if (!agent) {
      const folder = parts.paths.folders[0] ?? homedir();
      const session = registry.newSession({ secret, token, helper, folder });
      agent = new HttpAgent(parts, registry, session, () => this.agents.delete(secret));
      this.agents.set(secret, agent);
    }
    return agent;
  }
}

function urlOf({ url: path = '/', headers }: IncomingMessage): URL | Response {
  // Together these stop a web page, also one whose name has been made to resolve to loopback.
  const host = validateHostHeader(headers.host, localhostAllowedHostnames());
  if (!host.ok) return refusal(403, INVALID_REQUEST, host.message);
  const origin = validateOriginHeader(headers.origin, localhostAllowedOrigins());
  if (!origin.ok) return refusal(403, INVALID_REQUEST, origin.message);
  const url = new URL(path, 'http://127.0.0.1');
  return url.pathname === '/mcp' ? url : refusal(404, INVALID_REQUEST, 'The endpoint is /mcp.');
}

/** Undefined as soon as it is past the limit. The rest is discarded, so that the client can read why. */
function readBody(request: IncomingMessage, limit: number): Promise<Buffer | undefined> {
  if (Number(request.headers['content-length']) > limit) return Promise.resolve(undefined);
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    request.on('data', (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes <= limit) return void chunks.push(chunk);
      chunks.length = 0;
      resolve(undefined);
    });
    request.on('end', () => resolve(Buffer.concat(chunks.splice(0)))).on('error', reject);
  });
}
