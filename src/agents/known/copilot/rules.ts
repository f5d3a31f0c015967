import { isAbsolute, join } from 'node:path';
import { optionValues, splitRule, splitRuleList } from '../../rules/options';
import type { AgentRules, RuleScope } from '../../rules/own-rule';
import { commandsStarting } from '../../rules/scopes';
import { copilotHome } from './home';

/** Copilot CLI takes its deny rules on the command line: see `copilot help permissions`. */
export const rules: AgentRules = {
  variables: ['COPILOT_HOME'],
  read({ env, args, settings }) {
    const saved = settings.file(join(copilotHome(env), 'settings.json'));
    const denied = optionValues(args, ['--deny-tool'], { many: true }).flatMap(splitRuleList);
    return {
      rules: denied.map((text) => ({ decision: 'deny', scope: scopeOf(text), text, source: '--deny-tool' })),
      sandbox:
        saved.at('sandbox', 'enabled') === true || args.includes('--sandbox')
          ? { edits: 'workspace' }
          : undefined,
    };
  },
};

function scopeOf(rule: string): RuleScope {
  const { name, argument } = splitRule(rule);
  if (name === 'shell')
    return argument ? commandsStarting(argument.replace(/:\*$/, '').split(/\s+/)) : { tool: 'shell' };
  if (name === 'write' || name === 'read') {
    const path = argument && (isAbsolute(argument) ? argument : `**/${argument}`);
    return { tool: name === 'write' ? 'edit' : 'read', path };
  }
  return {
    tool: 'mcp',
    server: (server) => server === name,
    test: ({ tool }) => tool === (argument ?? tool),
  };
}
