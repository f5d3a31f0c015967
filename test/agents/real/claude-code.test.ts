import { describeJourney } from './harness/journey';

const SERVERS = '~/.claude.json';

const claudeCode = {
  servers(machine, notes) {
    machine.write(SERVERS, { hasCompletedOnboarding: true, mcpServers: { notes } });
    return SERVERS;
  },
  // It keeps its own state in the same file.
  serversIn: (text) => JSON.parse(text).mcpServers,
  hooksFile: '~/.claude/settings.json',
  start: { args: ['--permission-mode', 'acceptEdits', '--allowedTools', 'Bash'] },
  // It defers MCP tools: the model is told their names, and a search loads them.
  async toolNames(run) {
    await run.call('ToolSearch', { query: '+callkeeper', max_results: 100 });
    return [...new Set(JSON.stringify((await run.turn()).body).match(/mcp__\w+/g))];
  },
  shellTool: 'Bash',
  shell: (command) => ['Bash', { command }],
  read: (file_path) => ['Read', { file_path }],
  edit: (file_path, old_string, new_string) => ['Edit', { file_path, old_string, new_string }],
  ours: (tool, args) => [`mcp__callkeeper__${tool}`, args],
};

describeJourney('claude-code', claudeCode);
