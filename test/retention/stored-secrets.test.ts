import { cpSync, mkdirSync, readdirSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { combine } from '../../src/config/layering';
import { JobStore } from '../../src/calls/jobs/job-store';
import { SecretSweeper } from '../../src/retention/secret-sweeper';
import { KnownSecrets } from '../../src/secrets/known-secrets';
import { scrubLogs, sealPlainFiles } from '../../src/retention/stored-secrets';
import { ChangeStore } from '../../src/changes/store/change-store';
import { UndoCopies } from '../../src/tools/files/edit/undo-copies';
import { home, put } from '../config/home';

const LAST_WEEK = new Date(Math.floor(Date.now() / 1000) * 1000 - 6 * 86_400_000);
const hidden = (text) => '\x1a'.repeat(text.length);

test('a secret leaves an old log wherever its segments were cut, and the log keeps its age', async () => {
  const { paths } = home();
  const text = 'a made-up-secret PASSWORD=postgres PASSWORD=postgresql image: postgres:16\n';
  const logs = [...text].map((_, cut) => {
    const parts = { 'all.0': text.slice(0, cut), [`all.${cut}`]: text.slice(cut) };
    return Object.entries(parts).map(([name, part]) =>
      put(join(paths.state, `logs/v1/log-${cut}`, name), part),
    );
  });
  for (const file of logs.flat()) utimesSync(file, LAST_WEEK, LAST_WEEK);
  await scrubLogs(paths.home, ['made-up-secret', 'postgres']);
  const texts = logs.map((files) => files.map((file) => readFileSync(file, 'utf8')).join(''));
  expect(new Set(texts)).toEqual(
    new Set([text.replace('made-up-secret', hidden).replace('postgres', hidden)]),
  );
  expect(new Set(logs.flat().map((file) => statSync(file).mtimeMs))).toEqual(new Set([+LAST_WEEK]));
});

test('a long segment is scrubbed throughout', async () => {
  const { paths } = home();
  const file = put(join(paths.state, 'logs/v1/log-a/stderr.4096'), 'made-up-secret.'.repeat(20_000));
  await scrubLogs(paths.home, ['made-up-secret']);
  expect(readFileSync(file, 'utf8') === `${hidden('made-up-secret')}.`.repeat(20_000)).toBe(true);
});

test('a host looks for a new secret in every log, and for an older one only in logs written since', async () => {
  const { paths } = home();
  cpSync(join(__dirname, '../fixtures/formats/retention'), join(paths.state, 'retention'), {
    recursive: true,
  });
  const text = 'noted-secret fresh-secret';
  const logAt = (name, time) => {
    const file = put(join(paths.state, `logs/v1/log-${name}/all.0`), text);
    utimesSync(file, time, time);
    return () => readFileSync(file, 'utf8');
  };
  const secrets = new KnownSecrets();
  for (const secret of text.split(' ')) secrets.remember(secret);
  const sweep = () => new SecretSweeper(paths, secrets, (secret) => `hash of ${secret}`).run();

  const [before, after] = [logAt('before', 1_789_999_999), logAt('after', 1_790_000_001)];
  await sweep();
  expect([before(), after()]).toEqual([text.replace('fresh-secret', hidden), text.replace(/\S+/g, hidden)]);

  const [old, recent] = [logAt('old', LAST_WEEK), logAt('recent', new Date())];
  await sweep();
  expect([old(), recent()]).toEqual([text, text.replace(/\S+/g, hidden)]);
});

test('the plain files of 0.1.0 are encrypted, and read as before', async () => {
  const { paths } = home();
  const files = ['undo', 'job-states', 'job-results'].flatMap((store) => {
    const folder = join(paths.state, store);
    mkdirSync(folder, { recursive: true });
    cpSync(join(__dirname, '../fixtures/formats', store), folder, { recursive: true });
    return readdirSync(folder).map((name) => join(folder, name));
  });
  for (const file of files) utimesSync(file, LAST_WEEK, LAST_WEEK);
  const [jobs, copies] = [new JobStore(paths), new UndoCopies(new ChangeStore(paths, () => combine([])))];
  const callIds = readdirSync(join(paths.state, 'undo')).map((name) => name.split('.')[2]);
  const read = () => [
    ...jobs.all(),
    jobs.result('0a1b2c3d4e5f6071'),
    ...callIds.map((id) => copies.ofCall(id)),
  ];
  const plain = () => files.filter((file) => !readFileSync(file, 'utf8').includes('"sealed"'));
  const before = read();
  expect(before).not.toContain(undefined);
  expect(plain()).toEqual(files);

  await sealPlainFiles(paths.home, paths.state);
  expect(plain()).toEqual([]);
  expect(read()).toEqual(before);
  expect(new Set(files.map((file) => statSync(file).mtimeMs))).toEqual(new Set([+LAST_WEEK]));
});
