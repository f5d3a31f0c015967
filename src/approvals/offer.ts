import type { Permits } from './allowance';
import type { CallFacts } from './call-facts';
import type { CredentialRead } from './credential-reads';
import type { Coverage } from './grants';
import { exactLine, similarCommands } from './shell-allowance';

/** The grants that would spare the same question next time. */
export interface Offer {
  /** Empty if the call asks each time. */
  readonly offer: readonly Coverage[];
  /** Just this command line, where `offer` covers more. */
  readonly exact?: Coverage;
}

export function offerFor(
  { request, shell }: CallFacts,
  permits: Permits,
  credentials: readonly CredentialRead[],
  unsandboxed: true | undefined,
): Offer {
  const tool = request.tool.name;
  const files = credentials.length > 0 ? credentials.map(({ path }) => path) : undefined;
  if (!shell) return { offer: [{ tool, files, unsandboxed }] };
  const exact = { tool, ...exactLine(shell), files, unsandboxed };
  const similar = files ? [] : similarCommands(shell, permits);
  return similar.length > 0
    ? { offer: similar.map((kind) => ({ tool, ...kind, unsandboxed })), exact }
    : { offer: [exact] };
}
