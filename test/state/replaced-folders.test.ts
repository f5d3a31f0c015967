import { existsSync, mkdirSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { AgentProfiles } from '../../src/agents/profiles';
import { workspaceConfigFile } from '../../src/state/workspace-paths';
import { put } from '../config/home';
import { gate } from '../fixtures/gate';
import { scripted } from '../fixtures/helpers/scripted';
import { deleteFolder } from '../fixtures/live-folders.mjs';
import { ALLOW_ALL, serve, textOf } from '../fixtures/served-host';
import { scratch } from '../fixtures/workspace';

const denying = (command) => ({ approvals: { rules: [{ tool: 'shell', command, decision: 'deny' }] } });

test('the next call after a re-clone meets the new rules, and helpers move to the new folder', async () => {
  const host = await serve({ ...ALLOW_ALL, mcpServers: { h: scripted() } });
  onTestFinished(() => host.stop());
  const agent = await host.agent();
  await agent.call('h__about');

  renameSync(host.folder, `${host.folder}.old`);
  put(workspaceConfigFile(host.folder), denying('touch *'));
  expect(textOf(await agent.call('shell', { command: 'touch acted' }))).toMatch(/denied|deny/i);
  await agent.call('h__append', { file: 'relative' });
  expect(['acted', 'relative'].map((name) => existsSync(join(host.folder, name)))).toEqual([false, true]);

  deleteFolder(host.folder);
  mkdirSync(join(host.root, 'other'));
  symlinkSync(join(host.root, 'other'), host.folder);
  expect(textOf(await agent.call('shell', { command: 'true' }))).toMatch(/^Not run.*another workspace/);
});

test('with the state folder deleted, rules and blocks hold, and every call has a record', async () => {
  const outside = scratch();
  onTestFinished(() => outside.remove());
  const named = put(join(outside.root, 'named.json'), ALLOW_ALL);
  const host = await serve(
    { ...denying('touch *'), mcpServers: { h: scripted() } },
    { args: ['--config', named] },
  );
  onTestFinished(() => host.stop());
  const [agent, lost, build] = [await host.agent(), gate(host), gate(host)];
  const { pid } = JSON.parse(textOf(await agent.call('h__about')));
  const [losing, building] = [
    agent.call('h__append', lost.append),
    agent.call('shell', { command: build.command }),
  ];
  await expect.poll(() => [lost.runs(), build.runs()]).toEqual([1, 1]);
  process.kill(pid, 'SIGKILL');
  await losing;

  deleteFolder(host.home);
  expect(textOf(await agent.call('shell', { command: 'touch acted' }))).toMatch(/denied|deny/i);
  expect(textOf(await agent.call('shell', { command: 'echo next' }))).toContain('next');
  host.writeConfig({ mcpServers: { h: scripted() } });
  expect(textOf(await agent.call('h__append', lost.append))).toMatch(/^Not run.*may have happened/);
  build.open();
  await building;

  expect((await host.records()).map(({ name, state, outcome }) => [name, state, outcome])).toEqual([
    ['shell', 'finished', 'success'],
    ['shell', 'cancelled', null],
    ['shell', 'finished', 'success'],
    ['h__append', 'cancelled', null],
  ]);
  expect((await host.cli(['verify'])).status).toBe(0);
  expect([lost.runs(), existsSync(join(host.folder, 'acted'))]).toEqual([1, false]);
});

test('an agent gains nothing by the loss of its profile, which is followed again in a new state folder', async () => {
  const host = await serve(ALLOW_ALL);
  onTestFinished(() => host.stop());
  const profiles = new AgentProfiles(host.paths);
  const profile = profiles.ensure('mine', { builtins: { shell: false } });
  const agent = await host.agent({ env: { CALLKEEPER_TOKEN: profile.token } });
  const offersShell = async () => (await agent.listTools()).tools.some(({ name }) => name === 'shell');
  let changes = 0;
  agent.fallbackNotificationHandler = async () => void changes++;
  expect(await offersShell()).toBe(false);

  renameSync(host.home, `${host.home}.old`);
  expect(await offersShell()).toBe(false);
  changes = 0;
  profiles.save({ ...profile, builtins: { ...profile.builtins, shell: true } });
  await expect.poll(() => changes).toBeGreaterThan(0);
  expect(await offersShell()).toBe(true);
});
