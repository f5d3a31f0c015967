import type { Command } from 'commander';
import { HOOK_DIALECTS } from '../../agents/hooks/dialects';
import { agentNamed } from '../../agents/known';
import { hook } from './hook';
import { judgeAlone } from './judge-alone';

export function addHookCommand(program: Command): void {
  program
    .command('hook')
    .description("what an agent's hook runs: it judges and records one event, read from standard input")
    .argument('<agent>', Object.keys(HOOK_DIALECTS).join(', '))
    .argument('[event]', 'for an agent whose payloads do not name their event')
    .action((name: string, eventName?: string) => {
      const agent = agentNamed(name);
      const dialect = agent && HOOK_DIALECTS[agent];
      if (agent && dialect) return hook(agent, dialect, judgeAlone, eventName);
      throw new Error(
        `No hooks are known for "${name}". Use one of: ${Object.keys(HOOK_DIALECTS).join(', ')}.`,
      );
    });
}
