import { pathToFileURL } from 'node:url';
import { test } from 'vitest';
import { checkout } from '../scripts/programs.mjs';
import { expectInstalledCliToWork } from './fixtures/installed-cli';

// npm clones the checkout, installs every development dependency there, and builds.
test('the CLI works when installed from a local git URL', { timeout: 1_200_000 }, () =>
  expectInstalledCliToWork(() => `git+${pathToFileURL(checkout)}`),
);
