// Runs the projects of test/fixtures/test-runs.mjs, and saves what the real runners print.
// Usage: node scripts/capture-test-runs.mjs RUNNER...   with that runner, at that version, first on PATH.
// The samples are of Node 20, 22 and 24, Vitest 4.1, Jest 30.5, Mocha 12.0, pytest 9.1, Go 1.26 and Cargo 1.95.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { RUNNERS } from '../test/fixtures/test-runs.mjs';

const samples = join(import.meta.dirname, '../test/fixtures/samples/test-runs');

function capture(files, command) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'test-run-')));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
  const { PATH, HOME } = process.env;
  const env = { PATH, HOME, LANG: 'C.UTF-8', npm_config_update_notifier: 'false' };
  const options = { cwd: root, env, encoding: 'utf8' };
  const { status, stdout } = spawnSync('bash', ['-c', `exec 2>&1; ${command}`], options);
  rmSync(root, { recursive: true });
  const output = stdout
    .replaceAll(root, '/project')
    .replace(
      /(?<=^|[\s('"]|file:\/\/)(?:\/(?!project)|(?:\.\.\/)+)[\w.@+-]+(?:\/[\w.@+-]+)*\/(?=[\w.@+-]+)/gm,
      '/lib/',
    );
  return { status, output };
}

mkdirSync(samples, { recursive: true });
for (const runner of process.argv.slice(2)) {
  const { projects, runs } = RUNNERS[runner];
  const captured = runs.map(([name, command]) => [`${name}: ${command}`, capture(projects[name], command)]);
  writeFileSync(
    join(samples, `${runner}.json`),
    `${JSON.stringify(Object.fromEntries(captured), null, 1)}\n`,
  );
}
