import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { batchScript, installLauncher } from '../../src/agents/launcher';
import { home, put } from '../config/home';

test('the launcher needs no PATH, and keeps its place through an update', async () => {
  const space = home();
  const install = (version) => {
    const script = `console.log(JSON.stringify([${version}, process.env.CALLKEEPER_HOME, process.argv.slice(2)]))`;
    const dist = dirname(put(join(space.root, `Zoë's $release ${version}`, 'cli.js'), script));
    return installLauncher({ home: space.home, node: process.execPath, dist });
  };
  const launcher = await install(1);
  const run = () => spawnSync(launcher, ['a b', '*'], { env: { PATH: space.folder }, encoding: 'utf8' });
  expect(JSON.parse(run().stdout)).toEqual([1, space.home, ['a b', '*']]);

  rmSync(join(space.root, "Zoë's $release 1"), { recursive: true });
  expect(run()).toMatchObject({ status: 127, stderr: expect.stringContaining('Open VS Code') });
  expect(await install(2)).toBe(launcher);
  expect(JSON.parse(run().stdout)[0]).toBe(2);
});

test('cmd, which reads on where it left a batch file, runs nothing twice after another editor has rewritten it', () => {
  const [running, rewritten] = ['C:\\node.exe', `C:\\${'Zoë '.repeat(30)}\\Code.exe`].map((node) =>
    batchScript({ home: 'C:\\state', node, dist: 'C:\\dist' }),
  );
  const offset = running.indexOf('\n', running.indexOf('%*')) + 1;
  expect(rewritten.slice(offset)).toMatch(/^exit \/b %errorlevel%\r\n/);
});
