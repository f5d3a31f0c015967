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
  if (status === 'crashed' && !printed.includes('✖')) return 'crashed';
  return status === 0 && /\bpass [1-9]/.test(printed) ? 'passed' : 'failed';
}

// The server of Wine 8 sometimes crashes, which says nothing about the product. A failed test is never repeated.
let result = 'crashed';
for (let attempt = 0; attempt < 3 && result === 'crashed'; attempt++) {
  const wine = openWine();
  result = await runTests(wine).finally(wine.close);
  if (result === 'crashed') console.error("Wine's server crashed before the tests had ended.");
}
process.exitCode = result === 'passed' ? 0 : 1;
