import { describeJourney } from './harness/journey';

const SETTINGS = '~/.gemini/settings.json';

describeJourney('gemini', {
  servers(machine, notes) {
    machine.write(SETTINGS, { ...JSON.parse(machine.read(SETTINGS)), mcpServers: { notes } });
    return SETTINGS;
  },
  hooksFile: SETTINGS,
  // Headless, it leaves out every tool that would ask.
  start: { args: ['--yolo'] },
  shellTool: 'run_shell_command',
  shell: (command) => ['run_shell_command', { command }],
  read: (file_path) => ['read_file', { file_path }],
  edit: (file_path, old_string, new_string) => [
    'replace',
    { file_path, old_string, new_string, instruction: 'Edit' },
  ],
  ours: (tool, args) => [`mcp_callkeeper_${tool}`, args],
});
