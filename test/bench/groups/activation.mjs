// What Callkeeper adds to the opening of a window.
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { census, newTag } from '../../fixtures/process-census.ts';
import { editorFor, reloads } from '../editor.mjs';
import { exactly, median, ms, number, under } from '../figures.mjs';
import { echo, tinyHelpers } from '../hosts.mjs';

export const seconds = 240;

const AFTERMATH_MS = 3000;

async function loadedBundles(window) {
  const files = await window.evaluate(() => Object.keys(process.getBuiltinModule('module')._cache));
  return files.filter((file) => file.includes('callkeeper.callkeeper')).map((file) => basename(file));
}

export async function measure(bench) {
  const tag = newTag();
  const config = { approvals: { default: 'allow' }, mcpServers: tinyHelpers(10, tag) };
  const { editor, window, firstActivationMs } = await editorFor(bench, config);
  const atStart = await loadedBundles(window);
  const startedEarly = census(tag).length;
  // The windows that follow find ten catalogs, a journal and an agent's token, as a user's would.
  await editor.cli('setup', 'bench', '--snippet');
  const agent = await editor.agent();
  await agent.listTools();
  await echo(agent, 'tiny0__echo');
  await agent.close();

  const took = median(await reloads(window, 5));
  bench.figure('Activation in VS Code, with ten helpers configured', ms(took), under(100, ms, took));
  bench.figure(
    'The same, the first time after an install',
    ms(firstActivationMs),
    under(100, ms, firstActivationMs),
  );
  // Work that is only put off until just after `activate` would be no gain.
  await sleep(AFTERMATH_MS);
  const putOff = (await loadedBundles(window)).filter((name) => !atStart.includes(name)).length;
  bench.figure('Further bundles that an unused window then loads', number(putOff), exactly(0, putOff));
  await (await editor.agent()).listTools();
  const started = startedEarly + (await editor.status()).helpers.filter(({ pid }) => pid).length;
  bench.figure(
    'Helpers started by activation, or by a cached tool list',
    number(started),
    exactly(0, started),
  );
}
