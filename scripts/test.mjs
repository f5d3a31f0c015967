// From a fresh clone, `npm test` lints and runs all but the slow tests. `npm run test:long` runs those.
// `npm test -- FILE...` builds and runs those tests alone.
import { exec } from 'node:child_process';
import { existsSync } from 'node:fs';
import {
  checkout,
  findProgram,
  installDependencies,
  installSystemPackage,
  run,
  succeeds,
} from './programs.mjs';
import { leftOut } from './test-platforms.mjs';
import { obtainChromium, obtainVSCode } from './vscode.mjs';

const LONG = '.long.test.ts';

function selection() {
  const chosen = process.argv.slice(2).map((argument) => (argument === '--long' ? LONG : argument));
  return chosen.length > 0 ? chosen : ['--exclude', `**/*${LONG}`];
}

/** It runs beside the set-up and the tests, which often only wait. Its output comes after theirs. */
const lint = () =>
  new Promise((done) => {
    exec('npm run lint', { cwd: checkout, maxBuffer: Infinity }, (error, stdout, stderr) =>
      done({ passed: !error, output: stdout + stderr }),
    );
  });

installDependencies();
run('npm', ['run', 'build']);
const linting = process.argv.length > 2 ? { passed: true, output: '' } : lint();
if ((await obtainVSCode()).kind === 'code-server') obtainChromium();
if (!existsSync('/usr/sbin/sshd')) installSystemPackage('openssh-server');
for (const name of ['lsof', 'tmux']) if (!findProgram(name)) installSystemPackage(name);

// Node parses these certificates at every start, which can triple its cost. Only npm needs them from here on.
if (process.env.NODE_EXTRA_CA_CERTS) process.env.npm_config_cafile ??= process.env.NODE_EXTRA_CA_CERTS;
delete process.env.NODE_EXTRA_CA_CERTS;

const { note } = leftOut();
if (note) console.log(note);
const testsPassed = succeeds('npm', ['exec', '--', 'vitest', 'run', ...selection()]);
const { passed, output } = await linting;
process.stdout.write(passed ? output : `${output}\nThe format, type, lint or import check failed.\n`);
process.exitCode = passed && testsPassed ? 0 : 1;
