import type { KnownAgent } from '../known-agent';
import type { PromptSettings } from './agent-setup';

/**
 * The changes to an agent's settings that make either it or Callkeeper ask for approval, and not both.
 * Until the user has chosen, the agent's own approvals stay as they are.
 */
export function approvalSettingsOf(
  { label, setup }: KnownAgent,
  asksItself: boolean | undefined,
): PromptSettings & { note?: string } {
  if (asksItself === undefined) {
    return { note: `Callkeeper will ask, and ${label} may too. To be asked only once, choose who asks.` };
  }
  const settings = setup.prompts?.(!asksItself) ?? { byHand: `let ${label} always allow Callkeeper's tools` };
  const note = asksItself
    ? `Only ${label} will ask. Keep its own approvals on for Callkeeper's tools.`
    : settings.byHand && `Callkeeper will ask. To be asked only once, ${settings.byHand}.`;
  return { ...settings, note };
}
