// From a fresh clone, `npm test` runs all but the endurance tests, and `npm run test:long` runs those.
// `npm test -- FILE...` builds and runs those tests alone.
import { existsSync } from 'node:fs';
import { installDependencies, installSystemPackage, run, succeeds } from './programs.mjs';
import { obtainChromium, obtainVSCode } from './vscode.mjs';

const LONG = '.long.test.ts';

function selection() {
  const chosen = process.argv.slice(2).map((argument) => (argument === '--long' ? LONG : argument));
  return chosen.length > 0 ? chosen : ['--exclude', `**/*${LONG}`];
}

installDependencies();
run('npm', ['run', 'build']);
if ((await obtainVSCode()).kind === 'code-server') obtainChromium();
if (!existsSync('/usr/sbin/sshd')) installSystemPackage('openssh-server');

// Node parses these certificates at every start, which can triple its cost. Only npm needs them from here on.
if (process.env.NODE_EXTRA_CA_CERTS) process.env.npm_config_cafile ??= process.env.NODE_EXTRA_CA_CERTS;
delete process.env.NODE_EXTRA_CA_CERTS;

process.exitCode = succeeds('npm', ['exec', '--', 'vitest', 'run', ...selection()]) ? 0 : 1;
