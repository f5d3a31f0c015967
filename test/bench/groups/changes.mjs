// What it costs to track the changes of calls.
import { execFile } from 'node:child_process';
import { mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { workspacePaths } from '../../../src/state/workspace-paths.ts';
import { commit } from '../../changes/files.ts';
import { atMost, interleave, MB, megabytes, ms, number, repeat, time, times, under } from '../figures.mjs';
import { hostFor, succeed, UNHURRIED } from '../hosts.mjs';

export const seconds = 900;

const LINES = 500;
const line = (index) => `export const total${index} = items.reduce((sum, item) => sum + item.price, 0);\n`;
const source = (first, count) => Array.from({ length: count }, (_, index) => line(first + index)).join('');

/** A host in a repository of this many files of 1 KB, no two alike, 25 to a folder. */
async function projectOf(bench, count) {
  const host = await hostFor(bench, UNHURRIED);
  for (let index = 0; index < count; index++) {
    const folder = join(
      host.folder,
      `package-${Math.floor(index / 500)}`,
      `part-${Math.floor(index / 25) % 20}`,
    );
    if (index % 25 === 0) mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `file-${index}.ts`), source(index, 14));
  }
  writeFileSync(join(host.folder, 'long.ts'), source(0, LINES));
  commit(host.folder);
  // The journal's first sync would otherwise wait for all that the bench has just written.
  await promisify(execFile)('sync', ['--file-system', host.folder]);
  const agent = await host.agent();
  let serial = 0;
  const shell = (command) => time(() => succeed(agent, 'shell', { command }));
  const store = join(workspacePaths([host.folder], host.home).state, 'undo');
  const storeBytes = () =>
    readdirSync(store).reduce((sum, name) => sum + statSync(join(store, name)).size, 0);
  return {
    host,
    agent,
    shell,
    storeBytes,
    read: () => shell('cat package-0/part-0/file-0.ts long.ts > /dev/null'),
    // A script, so that nothing tells which file it writes.
    write: () => shell(`sh -c 'echo ${serial++} > $0' made.txt`),
    status: () => time(() => promisify(execFile)('git', ['status', '--porcelain'], { cwd: host.folder })),
    /** Resolves once the first copies are made. */
    async settled() {
      for (let before, now; now === undefined || now !== before;) {
        await sleep(3000);
        [before, now] = [now, storeBytes()];
      }
    },
  };
}

/** `baseFirst` is the time of a host's first command, which also starts the warden. */
async function measureTree(bench, small, baseFirst, count) {
  const large = await projectOf(bench, count);
  const files = `${number(count)} files`;
  const first = await large.write();
  const later = await repeat(4, large.write);
  await large.settled();
  const keeping = async () => later[later.push(await large.write()) - 1];
  const [write, baseWrite, status] = await interleave(15, [keeping, small.write, large.status]);
  await large.settled();
  const { files: changed } = (await large.host.records()).findLast(({ name }) => name === 'shell');
  if (changed?.length !== 1) throw new Error(`A command was tracked as ${JSON.stringify(changed)}.`);
  const ratio = (write - baseWrite) / status;
  bench.figure(
    `Added to a command that can change files, in ${files}, to \`git status\``,
    `${times(ratio)} (${ms(write - baseWrite)} and ${ms(status)})`,
    atMost(4, times, ratio),
  );
  const [read, baseRead] = await interleave(31, [large.read, small.read]);
  bench.figure(
    `Added to one that only reads, in ${files}`,
    ms(read - baseRead),
    atMost(2, ms, read - baseRead),
  );
  const longest = Math.max(first - baseFirst, Math.max(...later) - baseWrite);
  bench.figure(
    `Its longest wait in ${files}, the first snapshot included`,
    ms(longest),
    atMost(1000, ms, longest),
  );
  await large.host.stop();
}

async function measureStore(bench, { agent, shell, storeBytes }) {
  const ways = {
    'the file tool': (old_text, new_text) =>
      succeed(agent, 'text_editor', { command: 'str_replace', path: 'long.ts', old_text, new_text }),
    '`sed`': (old, fresh) => shell(`sed -i 's/${old}/${fresh}/' long.ts`),
  };
  await shell('touch long.ts');
  await succeed(agent, 'view', { path: 'long.ts' });
  for (const [way, edit] of Object.entries(ways)) {
    const before = storeBytes();
    await repeat(1000, (index) => {
      const names = [`total${index % LINES} =`, `other${index % LINES} =`];
      return edit(...(index < LINES ? names : names.reverse()));
    });
    const grown = storeBytes() - before;
    bench.figure(
      `Growth of the store for 1,000 one-line edits of a 38 KB file, by ${way}`,
      megabytes(grown),
      under(20 * MB, megabytes, grown),
    );
  }
}

export async function measure(bench) {
  const small = await projectOf(bench, 1);
  const [baseFirst] = await repeat(5, small.write);
  await measureStore(bench, await projectOf(bench, 1));
  for (const count of [10_000, 100_000]) await measureTree(bench, small, baseFirst, count);
}
