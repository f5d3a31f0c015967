import { homedir } from 'node:os';
import { describe, expect, test } from 'vitest';
import { fromPosixSpelling, isInside, isSamePath, pathBelow, usualSpelling } from '../../src/fs/paths';
import { isOnForeignShare, noteOwnFolders } from '../../src/fs/shares';
import { approvalsSchema } from '../../src/config/schema/approvals';
import { pathMatcher } from '../../src/patterns/path-glob';
import { parseGlobs } from '../../src/tools/files/view/globs';

const DECOMPOSED = 'cafe\u0301';

test.each([
  ['win32', 'c:\\proj', 'C:\\Proj', true],
  ['win32', 'c:/proj/', 'C:\\proj', true],
  ['win32', '\\\\?\\C:\\proj', 'c:\\proj', true],
  ['win32', '\\\\?\\UNC\\srv\\share\\a', '//SRV/share/a', true],
  ['win32', 'C:\\CAFÉ', 'C:\\café', true],
  ['win32', 'C:\\a\\.env. .', 'C:\\a\\.env', true],
  ['win32', 'C:\\a\\.env::$DATA', 'C:\\a\\.env', true],
  ['win32', 'C:\\café', `C:\\${DECOMPOSED}`, false],
  ['win32', 'C:\\proj', 'D:\\proj', false],
  ['darwin', '/Users/me/Proj', '/users/ME/proj/', true],
  ['darwin', '/café', `/${DECOMPOSED}`, true],
  ['darwin', '/a\\b', '/a/b', false],
  ['darwin', '/a.', '/a', false],
  ['linux', '/a/Proj', '/a/proj', false],
  ['linux', '/café', `/${DECOMPOSED}`, false],
] as const)('on %s, are %s and %s one path? %s', (platform, a, b, same) => {
  expect(isSamePath(a, b, platform)).toBe(same);
  expect(isInside(a, `${b.replace(/\/$/, '')}/x`, platform)).toBe(same);
});

test.each([
  ['win32', 'c:\\proj', 'C:\\PROJ\\Src\\A.ts', 'Src/A.ts'],
  ['win32', 'C:\\', 'c:\\a', 'a'],
  ['win32', 'C:\\proj', 'c:\\proj', ''],
  ['win32', 'C:\\proj', 'C:\\project\\a', undefined],
  ['win32', 'C:\\proj\\a', 'C:\\proj', undefined],
  ['darwin', '/', '/A/b', 'A/b'],
  ['darwin', '/café', `/${DECOMPOSED}/A`, 'A'],
  ['linux', '/', '/a', 'a'],
  ['linux', '/a', '/a', ''],
  ['linux', '/a', '/ab', undefined],
] as const)('on %s, the part under %s of %s is %s', (platform, folder, path, below) => {
  expect(pathBelow(folder, path, platform)).toBe(below);
});

test("only Windows has other spellings, such as Git Bash's and a URI's", () => {
  expect(usualSpelling('c:/Proj/a', 'win32')).toBe('C:\\Proj\\a');
  const given = ['/c/Proj/a', '/c:/Proj', '/d', '/tmp/a', 'c/a'];
  const read = ['C:\\Proj\\a', 'C:\\Proj', 'D:\\', '/tmp/a', 'c/a'];
  expect(given.map((path) => fromPosixSpelling(path, 'win32'))).toEqual(read);
  expect(given.map((path) => fromPosixSpelling(path, 'darwin'))).toEqual(given);
});

describe('a path rule', () => {
  const covers = (platform, rule, path, allows = false) =>
    pathMatcher(rule, [platform === 'win32' ? 'c:\\proj' : '/Users/me/proj'], { allows, platform })(path);

  test.each([
    ['win32', '.env', 'C:\\proj\\.env', true],
    ['win32', '.env', 'D:\\other\\.ENV', true],
    ['win32', '.env', '\\\\srv\\share\\.env', true],
    ['win32', '.env', 'C:\\proj\\.env::$DATA', true],
    ['win32', '.env', 'ssh://box/srv/.env', true],
    ['win32', '.env', 'C:\\proj\\.envrc', false],
    ['win32', 'secrets/**', 'C:\\PROJ\\Secrets\\a', true],
    ['win32', 'secrets\\*.pem', 'C:\\proj\\secrets.\\a.PEM', true],
    ['win32', 'secrets/**', 'D:\\proj\\secrets\\a', false],
    ['win32', '${workspaceFolder}\\keys\\*', 'C:\\proj\\keys\\a', true],
    ['darwin', '${workspaceFolder}/a', '/Users/me/proj/a', true],
    ['darwin', '${workspaceFolder}/a', '/Users/me/proj/sub/a', false],
    ['linux', '${userHome}/keys', `${homedir()}/keys/a`, true],
    ['linux', '$HOME/keys', `${homedir()}/keys/a`, true],
    ['linux', '%UserProfile%/keys', `${homedir()}/keys/a`, true],
    ['win32', 'd:/keys', 'D:\\Keys\\a', true],
    ['win32', '/d/keys', 'D:\\Keys\\a', true],
    ['win32', 'd:\\**', 'D:\\a', true],
    ['win32', 'D:\\', 'd:\\a', true],
    ['win32', '\\\\srv\\share\\**', '\\\\SRV\\share\\a', true],
    ['win32', 'ssh://box/etc/**', 'ssh://box/etc/a', true],
    ['darwin', 'secrets/**', '/users/me/Proj/SECRETS/a', true],
    ['darwin', 'café/**', `/Users/me/proj/${DECOMPOSED}/a`, true],
  ])('that denies, on %s: does %s cover %s? %s', (platform, rule, path, expected) => {
    expect(covers(platform, rule, path)).toBe(expected);
  });

  test.each([
    ['win32', 'src/**/*.ts', 'C:\\Proj\\SRC\\a.TS', true],
    ['win32', 'src/**', 'D:\\proj\\src\\a', false],
    ['win32', 'ssh://box/srv/*.ts', 'ssh://box/SRV/a.ts', false],
    ['darwin', 'src/*.ts', '/Users/me/Proj/Src/a.ts', true],
    ['linux', 'src/*.ts', '/Users/me/proj/Src/a.ts', false],
  ])('that allows, on %s: does %s cover %s? %s', (platform, rule, path, expected) => {
    expect(covers(platform, rule, path, true)).toBe(expected);
  });
});

test("a share is not looked at unless one of the user's folders is on it", () => {
  noteOwnFolders(['\\\\wsl$\\Debian\\home\\me', 'C:\\proj'], 'win32');
  const foreign = [
    '\\\\srv\\share\\a',
    '// a comment',
    '\\\\?\\UNC\\srv\\a',
    '\\\\.\\pipe\\a',
    '//wsl$/Other/a',
  ];
  const own = ['//WSL$/debian/etc', 'D:\\a', '\\\\?\\C:\\a', '/tmp/a'];
  expect([...foreign, ...own].filter((path) => isOnForeignShare(path, 'win32'))).toEqual(foreign);
  expect(isOnForeignShare('//srv/share', 'darwin')).toBe(false);
});

test.each([
  ['%APPDATA%\\keys', false],
  ['${env:KEYS}/**', false],
  ['${workspaceFolder}/${name}', false],
  ['${workspaceFolder}/app/$id.tsx', true],
  ['100%25%/a', true],
])('may a rule have the path %s? %s', (path, expected) => {
  expect(approvalsSchema.safeParse({ rules: [{ path, decision: 'deny' }] }).success).toBe(expected);
});

test("on Windows, view's pattern takes either slash", () => {
  const { matches } = parseGlobs('src\\**\\*.ts|!src\\old\\', 'win32');
  expect(['src/a/b.ts', 'src/old/b.ts', 'b.ts'].map((file) => matches(file, file))).toEqual([
    true,
    false,
    false,
  ]);
});
