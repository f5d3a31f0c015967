import { expect, test } from 'vitest';
import { parseSnippet } from '../../../src/agents/import/snippet';
import { home } from '../../config/home';

const parse = async (text) => parseSnippet(text, await home().context(), { scope: 'workspace' });

test.each([
  ['https://mcp.tracker.example/mcp', 'tracker', { url: 'https://mcp.tracker.example/mcp' }],
  [
    'API_KEY=abc npx -y @acme/server-files@1 "C:\\My Files"',
    'files',
    {
      command: 'npx',
      args: ['-y', '@acme/server-files@1', 'C:\\My Files'],
      env: { API_KEY: '${secret:files-API_KEY}' },
    },
  ],
  ['```json\n{ "mcpServers": { "a": { "command": "x" } } }\n```', 'a', { command: 'x' }],
  ['"a": { "command": "x" },', 'a', { command: 'x' }],
  [
    'node /opt/server-notes/dist/index.js',
    'notes',
    { command: 'node', args: ['/opt/server-notes/dist/index.js'] },
  ],
  [
    'run --config=/etc/mcp.json ./server-maps/',
    'maps',
    { command: 'run', args: ['--config=/etc/mcp.json', './server-maps/'] },
  ],
  [
    `DATA=~/d ~/bin/db-mcp $HOME/a "$HOME/b c" --dir=~/e \${HOME} '~/$HOME' a~ ~bob $PWD $REGION pa$S`,
    'db',
    {
      command: '${userHome}/bin/db-mcp',
      args: [
        ...[
          '${userHome}/a',
          '${userHome}/b c',
          '--dir=${userHome}/e',
          '${userHome}',
          '~/$HOME',
          'a~',
          '~bob',
        ],
        ...['${workspaceFolder}', '${env:REGION}', 'pa$S'],
      ],
      env: { DATA: '${userHome}/d' },
    },
  ],
  [
    '{ "command": "db-mcp", "args": ["~/a", "--in=$HOME/b", "cd ~"] }',
    'db',
    { command: 'db-mcp', args: ['${userHome}/a', '--in=${userHome}/b', 'cd ~'] },
  ],
  ['{ "command": "db-mcp" }', 'db', { command: 'db-mcp' }],
  ['[mcp_servers.a]\ncommand = "x"', 'a', { command: 'x' }],
])('understands %s', async (text, name, helper) => {
  expect((await parse(text)).helpers.map((found) => [found.name, found.helper])).toEqual([[name, helper]]);
});

test.each([
  ['', 'Give a command'],
  ['run "open', 'not closed'],
  ['a | b', 'one program'],
  ['{\n"a": }', 'snippet:2:6'],
  ['{}', 'names no server'],
])('explains what is wrong with %j', async (text, message) => {
  await expect(parse(text)).rejects.toThrow(message);
});
