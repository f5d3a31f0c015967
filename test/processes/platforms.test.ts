// What differs on Windows and macOS, as far as it can be run here. test/windows/ has the rest.
import { spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { win32 } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findProgram } from '../../scripts/programs.mjs';
import { powershellScript } from '../../src/agents/setup/hook-command';
import { bashArguments } from '../../src/processes/bash';
import { markFileReader, withMarkFile } from '../../src/processes/mark-file';
import { parsePs } from '../../src/processes/process-table';
import { membersOf } from '../../src/processes/process-tree';
import { batchCommand, keepingQuotes } from '../../src/processes/windows/cmd';
import { mergeVariables, variableIn } from '../../src/text/variable-names';

// Git for Windows has Bash 5. That of macOS is too old for `read -N`.
const withBash4 = test.skipIf(process.platform === 'darwin');

withBash4.each([
  String.raw`printf %s 'a\\b\"é' "$#" "$REPLY"; exit 3`,
  '-x 2>/dev/null',
  'cat <<EOF\n a\n\nEOF\ncat; echo $LINENO\n\n',
])('bash does the same with a script that it reads, as on Windows: %j', (script) => {
  const [given, read] = (['linux', 'win32'] as const).map((platform) => {
    const { args, input } = bashArguments(script, platform);
    const { status, stdout } = spawnSync('bash', args, { input, encoding: 'utf8' });
    return { status, stdout };
  });
  expect(read).toEqual(given);
});

withBash4('a script that is cut off on its way to bash does not run', () => {
  const { args, input } = bashArguments('echo ran away', 'win32');
  const ran = spawnSync('bash', args, { input: input.subarray(0, -5), encoding: 'utf8' });
  expect(ran).toMatchObject({ status: 126, stdout: '' });
});

test("cmd's line never begins with a quote that it would drop", () => {
  expect(keepingQuotes('CMD.exe', ['/C', 'C:\\a b.cmd', 'c d'])).toEqual([
    '/C',
    'call',
    'C:\\a b.cmd',
    'c d',
  ]);
  for (const args of [
    ['/c', 'npx', 'c d'],
    ['/c', 'npx -y server'],
  ])
    expect(keepingQuotes('cmd', args)).toEqual(args);
  const words = ['C:\\R&D\\callkeeper.cmd', 'connect', 'C:\\a b', 'C:\\plain'];
  const [, , , first, launcher, ...rest] = batchCommand(words);
  expect([first, win32.normalize(launcher), ...rest]).toEqual(['call', ...words]);
  expect(launcher).toContain(' ');
});

test('a PowerShell script names a launcher with accents in ASCII', () => {
  const script = powershellScript({
    launcher: "C:\\Zoë's\\k.cmd",
    args: ['hook'],
    event: '',
    timeoutSeconds: 1,
  });
  expect(script).toContain("'C:\\Zo' + [char]235 + '' + [char]39 + 's\\k.cmd'");
});

test('only Windows takes a variable by a name in any case', () => {
  expect(variableIn({ Path: 'a' }, 'PATH', 'win32')).toBe('a');
  expect(variableIn({ Path: 'a' }, 'PATH', 'darwin')).toBeUndefined();
  expect(mergeVariables([{ PATH: 'a' }, { Path: 'b' }], 'win32')).toEqual({ Path: 'b' });
  expect(mergeVariables([{ PATH: 'a' }, { Path: 'b' }], 'linux')).toEqual({ PATH: 'a', Path: 'b' });
});

test('an orphan whose environment macOS hides is found by its mark file', async () => {
  const mark = `CALLKEEPER_MARK_${randomUUID()}=shell.1.`;
  const start = (stdio) => spawn('sh', ['-c', 'exec sleep 600'], { stdio, env: { PATH: process.env.PATH } });
  const [ours, other] = [withMarkFile(mark, ['ignore', 'ignore', 'ignore'], start), start('ignore')];
  onTestFinished(() => [ours, other].forEach((child) => child.kill()));
  const listing = [ours, other].map(
    ({ pid }) => `${pid} 1 ${pid} ?? S Mon Jan  5 10:00:00 2026 /bin/sleep 600`,
  );
  const table = parsePs(listing.join('\n'), markFileReader(findProgram('lsof')));
  expect(await membersOf({ mark, since: 0 }, table)).toMatchObject([{ pid: ours.pid }]);
  expect(readdirSync(tmpdir())).not.toContain(mark);
});
