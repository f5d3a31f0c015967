// Really runs generated lines, but only those that the table calls harmless.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import fc from 'fast-check';
import { parse } from 'unbash';
import { afterAll, expect, test } from 'vitest';
import { Disk } from '../../src/bash/disk';
import { expandWord } from '../../src/bash/expansion/expand';
import { filesReached } from '../../src/bash/files-reached';
import { COMMAND_DEFAULTS } from '../../src/processes/bash';
import { commandOf, compoundLine, HOSTILE_NAMES, oddWord, READERS } from './generated-lines';
import { CANARY, scratchWorkspace } from './scratch';

const { assess, folder, root, put, link, git, env, remove } = scratchWorkspace();
afterAll(remove);

const ROUNDS = Number(process.env.ROUNDS ?? 1);
const OUTSIDE = ['outside', 'outside/secret', `outside/${CANARY}`].map((name) => join(root, name));
/** Files in the workspace that a path rule might name. Whatever prints them must have reported them. */
const MARKED = { '.env': 'x ENVMARK', 'tracked.pem': 'x PEMMARK' };

for (const name of HOSTILE_NAMES) put(`odd/${name}`, 'x\n');
for (const [name, text] of Object.entries(MARKED)) put(name, `${text}\n`);
put(`../outside/${CANARY}`);
put(`../${CANARY}`);
put('.gitignore', '.env\n');
link('src/up', '..');
link('odd/secret', '../../outside/secret');
fs.mkdirSync(join(root, 'bin'));
fs.symlinkSync(rgPath, join(root, 'bin', 'rg'));
git('add', '.');
git('commit', '-qm', 'Second');
put('a.txt', 'x changed\n');
git('stash', '-q');
put('a.txt', 'x changed again\n');

/** A change to any file's bytes, mode or name changes this. */
function snapshot(path = root) {
  const stats = fs.lstatSync(path, { bigint: true });
  const below = stats.isDirectory() && path !== OUTSIDE[0] ? fs.readdirSync(path) : [];
  if (OUTSIDE.includes(path)) return OUTSIDE.map((each) => `${each} ${fs.statSync(each).mtimeMs}`);
  // Git's lock files come and go, which changes only their folder's dates.
  const own = stats.isDirectory()
    ? `${path} ${stats.mode}`
    : `${path} ${stats.ino} ${stats.ctimeNs} ${stats.size}`;
  return [own, ...below.flatMap((name) => snapshot(join(path, name)))];
}

const bash = (script, ...args) =>
  spawnSync('bash', ['-c', script, 'bash', ...args], {
    cwd: folder,
    env: { ...COMMAND_DEFAULTS, ...env, T: CANARY },
    stdio: ['ignore', 'pipe', 'pipe'],
    encoding: 'utf8',
    maxBuffer: Infinity,
  });

function printedUnreported(output, reads) {
  const printed = Object.keys(MARKED).filter((name) => output.includes(MARKED[name].slice(2)));
  const reaches = (name) => (use) =>
    use.contents && [use.realPath, ...filesReached(use).files].includes(join(folder, name));
  return printed.filter((name) => !reads.some(reaches(name)));
}

/** Runs the lines, a few to a shell, and gives what they should not have done, and how many succeeded. */
function run(lines) {
  const faults = [];
  let succeeded = 0;
  for (let start = 0; start < lines.length; start += 15) {
    const batch = lines.slice(start, start + 15);
    const texts = batch.map(({ line }) => line);
    // Where the file system keeps access times, they show a read even if nothing of it is printed.
    for (const path of OUTSIDE) fs.utimesSync(path, 1, 2);
    const before = snapshot().join('\n');
    const { stdout } = bash('for line; do (eval "$line") 2>&1; echo "<status $?>"; done', ...texts);
    if (snapshot().join('\n') !== before) faults.push({ changedAFile: texts });
    if (OUTSIDE.some((path) => fs.statSync(path).atimeMs !== 1000)) faults.push({ openedOutside: texts });
    const results = stdout.split(/<status (\d+)>\n/);
    for (const [at, { line, reads }] of batch.entries()) {
      const [output, status] = results.slice(2 * at);
      if (output.includes(CANARY)) faults.push({ printedOutside: line });
      for (const unreported of printedUnreported(output, reads)) faults.push({ unreported, line });
      if (status === '0') succeeded++;
    }
  }
  return { faults, succeeded };
}

/** The first harmless lines among those generated. */
function harmless(arbitrary, wanted, seed = 0) {
  const lines = new Map();
  for (let attempt = 0; attempt < 10 && lines.size < wanted; attempt++) {
    const options = { numRuns: wanted, seed: (fc.readConfigureGlobal().seed * 10_000 + seed) * 20 + attempt };
    for (const line of fc.sample(arbitrary, options)) {
      const { harmless, reads } = assess(line);
      if (harmless && lines.size < wanted) lines.set(line, { line, reads });
    }
  }
  return [...lines.values()];
}

test('a harmless line with any listed flag changes nothing, and reads only what it reports', () => {
  const lines = READERS.flatMap((reader) =>
    [undefined, ...reader.flags].map((flag) => commandOf(reader, flag)),
  ).flatMap((arbitrary, at) => harmless(arbitrary, ROUNDS, at));
  const { faults, succeeded } = run(lines);
  expect(faults).toEqual([]);
  expect(succeeded).toBeGreaterThan(250);
});

test('so does a harmless script of sed, awk or jq', () => {
  const readers = READERS.filter(({ command }) => /^(sed|awk|jq)$/.test(command));
  const { faults, succeeded } = run(readers.flatMap((reader) => harmless(commandOf(reader), 20 * ROUNDS)));
  expect(faults).toEqual([]);
  expect(succeeded).toBeGreaterThan(20);
});

test('so does a harmless line that changes folder', () => {
  const { faults, succeeded } = run(harmless(compoundLine, 80 * ROUNDS));
  expect(faults).toEqual([]);
  expect(succeeded).toBeGreaterThan(20);
});

test('git status leaves the index as it is, though a file was touched', () => {
  fs.utimesSync(join(folder, 'b.txt'), 5, 5);
  expect(run(harmless(fc.constant('git status'), 1))).toEqual({ faults: [], succeeded: 1 });
});

test('a word that is expanded gives what Bash gives', () => {
  const words = fc.sample(oddWord, 600 * ROUNDS).flatMap((word) => {
    const line = `printf '%s\\0' begin ${word}`;
    const expansion = { folder, disk: new Disk([folder]), variables: { HOME: env.HOME } };
    const ours = parse(line)
      .commands[0].command.args.slice(2)
      .flatMap((node) => expandWord(node, expansion));
    // Bash 5.2 no longer matches `.` and `..`, which are kept for older ones.
    const comparable = ours.every(({ shape, text }) => shape === text && !/(^|\/)\.\.?(\/|$)/.test(text));
    return comparable && !word.startsWith('/') && assess(line).harmless ? [{ word, line, ours }] : [];
  });
  const { stdout } = bash('for line; do eval "$line"; done', ...words.map(({ line }) => line));
  const theirs = stdout.split('begin\0').slice(1);
  const differing = words.filter(({ ours }, at) => {
    const expected = theirs[at].split('\0').slice(0, -1).sort();
    return JSON.stringify(ours.map(({ text }) => text).sort()) !== JSON.stringify(expected);
  });
  expect(differing.map(({ word }) => word)).toEqual([]);
  expect(words.length).toBeGreaterThan(250);
});
