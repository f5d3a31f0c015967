import { describe, expect, test } from 'vitest';
import { possibleMembersOf, membersOf } from '../../src/processes/process-tree';
import { isOpenedForUser } from '../../src/processes/opened-for-user';
import { parsePs } from '../../src/processes/process-table';

// These pids are above any system's highest, and nothing here sends a signal.
const [ROOT, A, B, C] = [9_000_000, 9_000_001, 9_000_002, 9_000_003];
const [THEN, LATER] = [100_000, 900_000];
const tree = { root: { pid: ROOT, started: THEN }, since: THEN, mark: 'MARK=child.1.' };

const row = (pid, { details = '', ...rest } = {}) => ({
  pid,
  parent: 1,
  session: pid,
  started: LATER,
  program: 'node',
  details: async () => details,
  ...rest,
});
const pids = async (table, whose = tree) => (await membersOf(whose, table)).map(({ pid }) => pid).sort();

describe('membership', () => {
  test('takes in the orphans of a dead root', async () => {
    const table = [row(A, { session: ROOT }), row(B, { details: 'MARK=child.1.' }), row(C, { parent: B })];
    expect(await pids(table)).toEqual([A, B, C]);
  });

  test("leaves out a process that reuses the root's pid, with its children and its session", async () => {
    expect(await pids([row(ROOT), row(A, { parent: ROOT, session: ROOT })])).toEqual([]);
  });

  test("leaves out one that reuses a known descendant's pid", async () => {
    const known = [A, B].map((pid) => ({ pid, started: THEN }));
    expect(await pids([row(A), row(B, { started: THEN })], { known, since: THEN })).toEqual([B]);
  });

  test("leaves out another process's descendants", async () => {
    expect(await pids([row(A, { details: 'MARK=child.12.' })])).toEqual([]);
  });

  test("does not spread from a marked process to a stranger's session", async () => {
    const table = [row(A), row(B, { session: A, details: 'MARK=child.1.' }), row(C, { session: A })];
    expect(await pids(table)).toEqual([B]);
  });

  test('spares a browser and its children, but not for descending from the editor', async () => {
    const editor = row(C, { program: 'code', started: THEN });
    const root = row(ROOT, { parent: C, started: THEN });
    const browser = row(A, { parent: ROOT, session: ROOT, program: 'firefox' });
    expect(await pids([editor, root, browser, row(B, { parent: A, session: ROOT })])).toEqual([ROOT]);
  });
});

test.each([
  ['xdg-open', 'xdg-open\0https://example.com', true],
  ['firefox-esr', 'firefox-esr\0https://example.com', true],
  ['chromium-browse', 'chromium-browser https://example.com', true],
  ['msedge.exe', '"msedge.exe" --single-argument https://example.com', true],
  ['/Applications/Google Chrome.app/Contents/MacOS/Google', '', true],
  ['chrome', 'chrome\0--headless=new', false],
  ['chrome', 'chrome --remote-debugging-pipe', false],
  ['chrome', 'chrome --type=renderer', false],
  ['code', 'code\0server.js\0ELECTRON_RUN_AS_NODE=1', false],
  ['chromedriver', '', false],
  ['/Applications/Xcode.app/Contents/Developer/usr/bin/make', '', false],
  ['node', 'node\0firefox', false],
])('%s with %j is opened for the user: %s', (program, details, expected) => {
  expect(isOpenedForUser(program, details)).toBe(expected);
});

test("reads a listing in the form of macOS's ps, without its zombies", async () => {
  const rows = parsePs(
    [
      '  501     1   501 ??       Ss   Mon Mar  2 09:15:07 2026     /Applications/My App.app/Contents/MacOS/app -x A=1',
      '  502   501   501 ttys001  Z+   Mon Mar  2 09:15:08 2026     (node)',
      '70000   501   501 ttys001  R+   Thu Mar 12 10:00:00 2026     node server.js MARK=child.1.',
    ].join('\n'),
  );
  expect(rows).toMatchObject([
    { pid: 501, parent: 1, program: '/Applications/My App.app/Contents/MacOS/app' },
    { pid: 70000, parent: 501, session: 501, program: 'node', started: new Date(2026, 2, 12, 10).getTime() },
  ]);
  expect(await rows[1].details()).toContain('MARK=child.1.');
});

test.each([
  ['ssh -f -N -L 8080:localhost:80 box', true],
  ['/usr/bin/ssh -f box', true],
  ['ssh: /Users/me/.ssh/box [mux]', true],
  ['/bin/sh -c ./serve', true, { group: 899 }],
  ['/bin/sh -c ./serve', false, { group: 400 }],
  ['caffeinate -i', false, { tty: 'ttys003' }],
  ['-zsh', false],
  ['/bin/zsh -i -l -c /usr/bin/env -0', false],
  ['/bin/zsh -l -i -c printenv', false],
  ['ssh -i key -f box', true],
  ['ssh -f box', false, { time: '09:00:00' }],
  ['ssh box', false, { parent: 77 }],
  ['sleep 600', false, { markFile: '/tmp/CALLKEEPER_MARK_A=shell.2.' }],
  ['ssh -f box PATH=/opt/homebrew/bin', false],
  ['/usr/bin/ssh-agent -l', false],
  ['/usr/libexec/trustd --agent', false],
  ['/System/Library/Frameworks/CoreServices.framework/Support/mdworker_shared', false],
  ['(mdworker_shared)', false],
])(
  'on macOS, `%s` is no member, and leaves a stop in doubt: %s (%#)',
  async (command, isPossible, facts?) => {
    const { time = '10:05:00', parent = 1, group = 900, tty = '??', markFile = '' } = { ...facts };
    const listing = [
      '400 1 400 ?? S Mon Mar  2 08:00:00 2026 /Applications/Editor.app/Contents/MacOS/Editor HOME=/Users/me',
      `900 ${parent} ${group} ${tty} S Mon Mar  2 ${time} 2026 ${command}`,
    ];
    const table = parsePs(listing.join('\n'), async () => markFile);
    const tree = { mark: 'CALLKEEPER_MARK_A=shell.1.', since: new Date(2026, 2, 2, 10).getTime() };
    expect(await membersOf(tree, table)).toEqual([]);
    expect(await possibleMembersOf(tree, table)).toEqual(isPossible ? [table[1]] : []);
  },
);
