import { expect, onTestFinished, test } from 'vitest';
import { AgentProfiles } from '../../src/agents/profiles';
import { scripted } from '../fixtures/helpers/scripted';
import { ALLOW_ALL, serve, textOf } from '../fixtures/served-host';

test("an agent cannot reach another account by its own server's old name", async () => {
  const host = await serve({ ...ALLOW_ALL, mcpServers: { github: scripted(), 'github-cursor': scripted() } });
  onTestFinished(host.stop);
  const profiles = new AgentProfiles(host.paths);
  const renamedServers = { github: 'github-cursor' };
  const { token } = profiles.save({ ...profiles.ensure('cursor'), renamedServers });
  const cursor = await host.agent({ env: { CALLKEEPER_TOKEN: token } });
  const echoes = async (agent) =>
    (await agent.listTools()).tools.map(({ name }) => name).filter((name) => name.endsWith('__echo'));

  await expect(cursor.call('github__echo', { text: 'x' })).rejects.toMatchObject({ code: -32602 });
  expect(await echoes(cursor)).toEqual(['github-cursor__echo']);
  expect(textOf(await cursor.call('github-cursor__echo', { text: 'mine' }))).toContain('mine');
  expect(await echoes(await host.agent())).toHaveLength(2);

  host.writeConfig({ ...ALLOW_ALL, mcpServers: { github: scripted() } });
  await expect.poll(() => echoes(cursor)).toEqual(['github__echo']);
});
