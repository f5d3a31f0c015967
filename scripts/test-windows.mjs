// `npm run test:windows [-- PATTERN]`: runs test/windows/ from the packaged files, under Wine.
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { obtainPackage } from './npm-packages.mjs';
import { checkout, findProgram, installDependencies, installSystemPackage, run } from './programs.mjs';
import { openWine } from './wine.mjs';

/** It catches a hang, and measures nothing. */
const LIMIT_MS = 15 * 60_000;

/** The command finds ripgrep in a `node_modules` above it, as when npm has installed it. */
function addRipgrep(folder) {
  const own = join(checkout, 'node_modules/@vscode/ripgrep');
  const { version } = JSON.parse(readFileSync(join(own, 'package.json'), 'utf8'));
  const build = obtainPackage('@vscode/ripgrep-win32-x64', version, ['--force']);
  cpSync(own, join(folder, 'node_modules/@vscode/ripgrep'), { recursive: true });
  cpSync(build, join(folder, 'node_modules/@vscode/ripgrep-win32-x64'), { recursive: true });
}

installDependencies();
run('npm', ['run', 'build']);
if (!findProgram('unzip')) installSystemPackage('unzip');
const { packageExtension } = await import('./vsix.mjs');

const wine = openWine();
try {
  const [vsix, installed, report] = ['callkeeper.vsix', 'Zoë’s extensions', 'report.txt'].map((name) =>
    join(wine.folder, name),
  );
  await packageExtension(vsix);
  run('unzip', ['-q', vsix, '-d', installed]);
  addRipgrep(installed);

  const { status } = wine.node(
    [
      '--test-reporter=spec',
      `--test-reporter-destination=${wine.spell(report)}`,
      ...process.argv.slice(2).map((pattern) => `--test-name-pattern=${pattern}`),
      wine.spell(join(checkout, 'test/windows/main-job.mjs')),
      wine.spell(join(installed, 'extension')),
    ],
    { timeout: LIMIT_MS },
  );
  const printed = existsSync(report) ? readFileSync(report, 'utf8') : 'Node did not start under Wine.';
  console.log(printed);
  process.exitCode = status === 0 && /\bpass [1-9]/.test(printed) ? 0 : 1;
} finally {
  wine.close();
}
