import { lastMatchWins, type AgentRules, type OwnRule } from '../../rules/own-rule';

const source = 'CLINE_COMMAND_PERMISSIONS';

/** The variable holds `{ allow, deny }`. With an `allow` list, every other command is denied. */
export const rules: AgentRules = {
  read({ env, settings }) {
    const permissions = settings.parse(source, env[source] ?? '');
    const listed = (decision: 'allow' | 'deny') =>
      permissions
        .strings(decision)
        .map((text): OwnRule => ({ decision, scope: { tool: 'shell', command: text }, text, source }));
    const allowed = listed('allow');
    const others: OwnRule = {
      decision: 'deny',
      scope: { tool: 'shell' },
      text: 'whatever is not allowed',
      source,
    };
    return { rules: lastMatchWins([...(allowed.length > 0 ? [others] : []), ...allowed, ...listed('deny')]) };
  },
};
