import { expect, test } from 'vitest';
import { describeJourney } from './harness/journey';

const SETTINGS = '~/.config/opencode/opencode.json';

const opencode = {
  servers(machine, { command, args }) {
    const notes = { type: 'local', command: [command, ...args] };
    // It writes `$schema` into a file that has none.
    machine.write(SETTINGS, { $schema: 'https://opencode.ai/config.json', mcp: { notes } });
    return SETTINGS;
  },
  hooksFile: '~/.config/opencode/plugins/callkeeper.js',
  shellTool: 'bash',
  shell: (command) => ['bash', { command }],
  read: (filePath) => ['read', { filePath }],
  edit: (filePath, oldString, newString) => ['edit', { filePath, oldString, newString }],
  ours: (tool, args) => [`callkeeper_${tool}`, args],
};

describeJourney('opencode', opencode, (journey) => {
  test('a call that throws, and so has no after-hook, is recorded as failed', async () => {
    await journey.run.call(...opencode.read(journey.machine.path('absent.txt')));
    expect(await journey.record('absent.txt')).toMatchObject({ native: true, outcome: 'local_failure' });
  });
});
