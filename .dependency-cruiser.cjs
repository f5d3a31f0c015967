// Lowest first. A folder may import only the folders before it.
const layers = [
  'errors',
  'async',
  'fs',
  'text',
  'json',
  'patterns',
  'bash',
  'state',
  'mcp',
  'secrets',
  'config',
  'processes',
  'network',
  'health',
  'records',
  'contracts',
  'changes',
  'agents',
  'tools',
  'helpers',
  'approvals',
  'calls',
  'gateway',
  'retention',
];

module.exports = {
  forbidden: [
    { name: 'no-cycles', severity: 'error', from: {}, to: { circular: true } },
    ...layers.map((layer, index) => ({
      name: `${layer}-imports-downwards`,
      severity: 'error',
      from: { path: `^src/${layer}/` },
      to: { path: '^src/', pathNot: `^src/(${layers.slice(0, index + 1).join('|')})/` },
    })),
    {
      name: 'host-knows-no-front-end',
      severity: 'error',
      from: { path: '^src/host' },
      to: { path: '^src/(editor|cli|extension)' },
    },
    {
      name: 'cli-knows-no-editor',
      severity: 'error',
      from: { path: '^src/cli/' },
      to: { path: '^src/editor/' },
    },
    {
      name: 'editor-knows-no-cli',
      severity: 'error',
      from: { path: '^src/editor/' },
      to: { path: '^src/cli/' },
    },
    {
      name: 'vscode-only-in-editor',
      severity: 'error',
      from: { pathNot: '^src/(editor/|extension\\.ts)' },
      to: { path: '^vscode$|@types/vscode' },
    },
  ],
  options: { doNotFollow: { path: 'node_modules' }, tsPreCompilationDeps: true },
};
