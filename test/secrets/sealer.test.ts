import { cpSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { JobStore } from '../../src/calls/jobs/job-store';
import { CommandStore, jobsFolder } from '../../src/processes/warden/command-store';
import { Sealer } from '../../src/secrets/sealer';
import { ChangeStore } from '../../src/changes/store/change-store';
import { UndoCopies } from '../../src/tools/files/edit/undo-copies';
import { home } from '../config/home';

test('sealed bytes open exactly, or not at all', () => {
  const { paths } = home();
  const [sealer, keyFile] = [new Sealer(paths.home), join(paths.home, 'keys/sealing.json')];
  for (const plain of [Buffer.alloc(0), Buffer.from([0, 255, 13, 10])])
    expect(new Sealer(paths.home).open(sealer.seal(plain))).toEqual(plain);
  expect(statSync(keyFile).mode & 0o777).toBe(0o600);

  const sealed = sealer.seal(Buffer.from('text'));
  expect(() => sealer.open(sealed.subarray(0, -1))).toThrow('damaged');
  expect(() => sealer.open(Buffer.concat([Buffer.of(2), sealed.subarray(1)]))).toThrow('later release');
  rmSync(keyFile);
  expect(() => sealer.open(sealed)).toThrow('sealing.json is missing');
  const afterwards = sealer.seal(Buffer.from('text'));
  expect(new Sealer(paths.home).open(afterwards).toString()).toBe('text');
  expect(() => sealer.open(sealed)).toThrow('was replaced');
});

test('version 1 of the sealed stores opens', () => {
  const { root } = home();
  cpSync(join(import.meta.dirname, '../fixtures/formats/sealed'), root, { recursive: true });
  const paths = { home: root, state: root };
  const { before, after } = new UndoCopies(new ChangeStore(paths)).ofCall('call-1');
  expect([before.toString(), after.toString()]).toEqual(['old\n', 'new\n']);
  expect(new CommandStore(jobsFolder(paths), root).get('sample').command).toBe('make');
  const jobs = new JobStore(paths);
  expect(jobs.get('0a1b2c3d4e5f6071').job.label).toBe('npm test');
  expect(jobs.result('0a1b2c3d4e5f6071').result.content[0].text).toBe('Exit status 0.\n42 passed');
});
