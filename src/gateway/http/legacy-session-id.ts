import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { tryParseJson } from '../../json/values';

// An Mcp-Session-Id carries its client's handshake, so that the host after a reload can take the client
// up where it was. It grants nothing: the token does that.

const flag = z.object({}).optional();
const short = z.string().transform((text) => text.slice(0, 200));

const handshakeSchema = z.object({
  protocolVersion: short,
  clientInfo: z.object({ name: short, version: short }),
  capabilities: z.object({
    roots: flag,
    sampling: z.object({ tools: flag }).optional(),
    elicitation: z.object({ form: flag, url: flag }).optional(),
  }),
});

export type Handshake = z.infer<typeof handshakeSchema>;

export function sessionIdFor(initializeParams: unknown): string {
  const handshake = JSON.stringify(handshakeSchema.safeParse(initializeParams).data ?? null);
  return `1.${randomUUID()}.${Buffer.from(handshake).toString('base64url')}`;
}

export function handshakeIn(sessionId: string): Handshake | undefined {
  const encoded = /^1\.[\w-]+\.([\w-]+)$/.exec(sessionId)?.[1] ?? '';
  return handshakeSchema.safeParse(tryParseJson(Buffer.from(encoded, 'base64url').toString())).data;
}
