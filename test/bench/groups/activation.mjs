// What Callkeeper adds to the opening of a window.
import { census, newTag } from '../../fixtures/process-census.ts';
import { editorFor, reloads } from '../editor.mjs';
import { exactly, median, ms, number, under } from '../figures.mjs';
import { echo, tinyHelpers } from '../hosts.mjs';

export const seconds = 240;

const TARGET_MS = 250;

export async function measure(bench) {
  const tag = newTag();
  const config = { approvals: { default: 'allow' }, mcpServers: tinyHelpers(10, tag) };
  const { editor, window, firstActivationMs } = await editorFor(bench, config);
  const startedEarly = census(tag).length;
  // The windows that follow find ten catalogs, a journal and an agent's token, as a user's would.
  await editor.cli('setup', 'bench', '--snippet');
  const agent = await editor.agent();
  await agent.listTools();
  await echo(agent, 'tiny0__echo');
  await agent.close();

  const took = median(await reloads(window, 5));
  bench.figure('Activation in VS Code, with ten helpers configured', ms(took), under(TARGET_MS, ms, took));
  bench.figure(
    'The same, the first time after an install',
    ms(firstActivationMs),
    under(TARGET_MS, ms, firstActivationMs),
  );
  await (await editor.agent()).listTools();
  const started = startedEarly + (await editor.status()).helpers.filter(({ pid }) => pid).length;
  bench.figure(
    'Helpers started by activation, or by a cached tool list',
    number(started),
    exactly(0, started),
  );
}
