// `npm run test:windows [-- PATTERN]`: runs test/windows/ from the packaged files, under Wine.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkout, findProgram, installDependencies, installSystemPackage, run } from './programs.mjs';
import { openWine } from './wine.mjs';

/** It catches a hang, and measures nothing. */
const LIMIT_MS = 15 * 60_000;

installDependencies();
run('npm', ['run', 'build']);
if (!findProgram('unzip')) installSystemPackage('unzip');
const { packageExtension } = await import('./vsix.mjs');

async function runTests(wine) {
  const [vsix, installed, report] = ['callkeeper.vsix', 'Zoë’s extensions', 'report.txt'].map((name) =>
    join(wine.folder, name),
  );
  await packageExtension(vsix, 'win32-x64');
  run('unzip', ['-q', vsix, '-d', installed]);

  const status = await wine.node(
    [
      '--test-reporter=spec',
      `--test-reporter-destination=${wine.spell(report)}`,
      ...process.argv.slice(2).map((pattern) => `--test-name-pattern=${pattern}`),
      wine.spell(join(checkout, 'test/windows/main-job.mjs')),
      wine.spell(join(installed, 'extension')),
    ],
    LIMIT_MS,
  );
  const printed = existsSync(report) ? readFileSync(report, 'utf8') : 'Node did not start under Wine.';
  console.log(printed);
  // The summary decides, since Wine's server may crash as the last programs end.
  if (!printed.includes('duration_ms')) console.error(`The tests did not finish. Node's end: ${status}.`);
  return /ℹ pass [1-9]\d*\s+ℹ fail 0\s+ℹ cancelled 0/.test(printed);
}

const wine = openWine();
process.exitCode = (await runTests(wine).finally(wine.close)) ? 0 : 1;
