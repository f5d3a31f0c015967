import { expect, test } from 'vitest';
import { describeJourney } from './harness/journey';

const SERVERS = '~/.copilot/mcp-config.json';

const copilot = {
  servers(machine, notes) {
    machine.write(SERVERS, { mcpServers: { notes: { type: 'local', ...notes, tools: ['*'] } } });
    return SERVERS;
  },
  hooksFile: '~/.copilot/hooks/callkeeper.json',
  start: { args: ['--allow-all-tools', '--deny-tool', 'shell(rm)'] },
  shellTool: 'bash',
  shell: (command) => ['bash', { command, description: 'Run' }],
  read: (path) => ['view', { path }],
  edit: (path, old_str, new_str) => ['edit', { path, old_str, new_str }],
  ours: (tool, args) => [`callkeeper-${tool}`, args],
};

describeJourney('copilot', copilot, (journey) => {
  test('our hook does not lift its own denial', async () => {
    expect(await journey.shell('rm kept.txt')).toMatch(/denied/i);
    expect(journey.machine.exists('kept.txt')).toBe(true);
  });
});
