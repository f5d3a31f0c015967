import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { patient } from '../../fixtures/config-file.mjs';
import { readFiles } from '../../fixtures/live-folders.mjs';
import { ALLOW_ALL, connectAgent, serve, textOf } from '../../fixtures/served-host';
import { scratch } from '../../fixtures/workspace';

const REPORT = 'project-tool 2>/dev/null; echo "[${VIRTUAL_ENV##*/}|$STAGE|$FROM_HOST]"';

/** The variables of a terminal in which this virtual environment is active. */
function activated({ root, env }, name) {
  const bin = join(root, name, 'bin');
  mkdirSync(bin, { recursive: true });
  writeFileSync(join(bin, 'project-tool'), `#!/bin/sh\necho tool-of-${name}\n`, { mode: 0o755 });
  return { PATH: bin + delimiter + env.PATH, VIRTUAL_ENV: join(root, name) };
}

async function agentOf(workspace, env) {
  const agent = await connectAgent(workspace, { env: { VIRTUAL_ENV: undefined, ...env } });
  onTestFinished(() => agent.close());
  return async (command) => textOf(await agent.call('shell', { command }));
}

test("a background host gives each agent its own variables, and never the first agent's", async () => {
  const workspace = scratch(patient(ALLOW_ALL));
  onTestFinished(workspace.remove);
  const first = await agentOf(workspace, { ...activated(workspace, 'one'), STAGE: 'live' });
  const second = await agentOf(workspace, activated(workspace, 'two'));
  const plain = await agentOf(workspace, {});

  expect(await first(REPORT)).toContain('tool-of-one\n[one|live|]');
  expect(await second(REPORT)).toContain('tool-of-two\n[two||]');
  expect(await plain(REPORT)).toMatch(/^(?!.*tool-of).*\[\|\|\]/s);
});

test("a running host fills in what an agent lacks, and masks the agent's credentials", async () => {
  const host = await serve(ALLOW_ALL, { env: { FROM_HOST: 'lent', STAGE: 'host', VIRTUAL_ENV: '/hosts' } });
  onTestFinished(host.stop);
  const token = 'kq7Zp2Lw9xVb4Tn6Rm1c';
  const own = await agentOf(host, { ...activated(host, 'one'), STAGE: 'test', DEPLOY_TOKEN: token });
  const plain = await agentOf(host, {});

  expect(await own(REPORT)).toContain('tool-of-one\n[one|test|lent]');
  expect(await plain(REPORT)).toContain('[|host|lent]');

  const printed = await own('echo "${#DEPLOY_TOKEN} characters: $DEPLOY_TOKEN"');
  expect(printed).toContain('20 characters');
  const stored = Object.values(readFiles(host.home));
  expect([printed, JSON.stringify(await host.records()), ...stored].join()).not.toContain(token);
});

test("a verifier's command runs in the environment of the call's agent", async () => {
  const verify = [{ tool: 'shell', outcome: { command: 'project-tool && cat deployed', contains: '/one' } }];
  const host = await serve({ ...ALLOW_ALL, verify }, { env: { VIRTUAL_ENV: '/hosts' } });
  onTestFinished(host.stop);
  const own = await agentOf(host, activated(host, 'one'));

  await own('echo $VIRTUAL_ENV > deployed');
  await expect.poll(async () => (await host.records())[0]?.health).toBe('healthy');
});
