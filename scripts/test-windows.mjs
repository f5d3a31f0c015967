// `npm run test:windows [-- PATTERN]`: runs test/windows/ from the packaged files, under Wine.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkout, findProgram, installDependencies, installSystemPackage, run } from './programs.mjs';
import { openWine } from './wine.mjs';

/** It catches a hang, and measures nothing. */
const LIMIT_MS = 30 * 60_000;
const MOST_ATTEMPTS = 3;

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
  if (/ℹ pass [1-9]\d*\s+ℹ fail 0\s+ℹ cancelled 0/.test(printed)) return 'passed';
  if (printed.includes('duration_ms')) return 'failed';
  console.error(`The tests did not finish. Node's end: ${status}.`);
  return status === 'crashed' && !printed.includes('✖') ? 'crashed' : 'failed';
}

// wine.mjs prevents the one known crash of Wine's server. Another would be no result, since no program outlives
// it, so all the tests start again in a fresh Windows. A run in which a test failed is never repeated.
let result = 'crashed';
for (let attempt = 0; attempt < MOST_ATTEMPTS && result === 'crashed'; attempt++) {
  const wine = openWine();
  result = await runTests(wine).finally(wine.close);
}
process.exitCode = result === 'passed' ? 0 : 1;
