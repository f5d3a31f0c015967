import { describeJourney } from './harness/journey';

const SERVERS = '~/.cline/data/settings/cline_mcp_settings.json';

describeJourney('cline', {
  servers(machine, notes) {
    machine.write(SERVERS, { mcpServers: { notes } });
    return SERVERS;
  },
  hooksFile: '~/.cline/hooks/PreToolUse',
  denialEndsRun: true,
  shellTool: 'run_commands',
  shell: (command) => ['run_commands', { commands: [command] }],
  read: (path) => ['read_files', { files: [{ path }] }],
  edit: (path, old_text, new_text) => ['editor', { path, old_text, new_text }],
  ours: (tool, args) => [`callkeeper__${tool}`, args],
});
