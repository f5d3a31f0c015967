import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { AgentProfiles } from '../../src/agents/profiles';
import { ConfigFile } from '../../src/config/config-file';
import { Secrets } from '../../src/secrets/secrets';
import { undoSetup } from '../../src/agents/setup/undo';
import { home, put, read } from './home';

const FORMATS = 'test/fixtures/formats';

function withSamples(...formats) {
  const space = home();
  for (const format of formats) cpSync(join(FORMATS, format), join(space.home, format), { recursive: true });
  return space;
}

test('opens a stored acceptance, and takes a damaged one for none', async () => {
  const { open, file, paths } = home();
  put(file, { mcpServers: { reports: { command: 'reports-mcp' } } });
  const { acceptanceFile } = new ConfigFile(file, paths.home);
  put(acceptanceFile, read(`${FORMATS}/accepted/v1.json`));
  expect(await open()).toMatchObject({ pending: [], current: { mcpServers: { reports: {} } } });
  put(acceptanceFile, '{');
  expect(await open()).toMatchObject({ pending: [{ file }], problems: [{ severity: 'warning' }] });
});

test('opens stored secrets, and the choice of store', async () => {
  const { paths } = withSamples('secrets', 'choices');
  const secrets = new Secrets({ paths, editorVault: { get: async () => 'from-vault' } });
  await secrets.set('new', 'x');
  expect([await secrets.get('in-file'), await secrets.get('in-editor')]).toEqual([
    'sample-value',
    'from-vault',
  ]);
  expect(secrets.storeOf('new')).toBe('file');
});

test('opens a stored profile, and undoes a stored setup', () => {
  const { paths, user } = withSamples('agents');
  expect(new AgentProfiles(paths).byToken(`ck_cursor_${'0'.repeat(48)}`)).toMatchObject({
    asksItself: true,
  });
  const file = put(join(user, 'mcp.json'), { mcpServers: { callkeeper: {} }, mcp: { excluded: ['b'] } });
  put(
    join(paths.home, 'setups/cursor.json'),
    read(`${FORMATS}/setups/cursor.json`).replace('/sample/mcp.json', file),
  );
  undoSetup('cursor', paths);
  expect(JSON.parse(read(file))).toEqual({ mcpServers: { a: { command: 'a' } }, mcp: { excluded: [] } });
});
