import { expect, test } from 'vitest';
import { AgentProfiles } from '../../src/agents/profiles';
import { home } from '../config/home';

test('a token finds its profile, keeps through updates, and dies with it', () => {
  const { paths } = home();
  const [profiles, elsewhere] = [new AgentProfiles(paths), new AgentProfiles(paths)];
  const { token } = profiles.ensure('my_agent', { builtins: { files: false } });
  const other = profiles.ensure('other');
  expect(profiles.ensure('my_agent', { asksItself: true })).toMatchObject({ token, asksItself: undefined });

  profiles.update('my_agent', { asksItself: true, builtins: { shell: false } });
  const builtins = { shell: false, jobs: true, files: false };
  expect(elsewhere.byToken(token)).toMatchObject({ id: 'my_agent', asksItself: true, builtins });
  for (const wrong of ['', 'my_agent', token.slice(0, -1), other.token.replace('other', 'my_agent')]) {
    expect(elsewhere.byToken(wrong)).toBeUndefined();
  }
  profiles.remove('my_agent');
  expect([elsewhere.byToken(token), elsewhere.list()]).toEqual([undefined, [other]]);
});

test('a change or a removal by another process holds at once', () => {
  const { paths } = home();
  const [profiles, elsewhere] = [new AgentProfiles(paths), new AgentProfiles(paths)];
  const { token } = profiles.ensure('old');
  expect(elsewhere.byToken(token).asksItself).toBeUndefined();
  profiles.update('old', { asksItself: true });
  expect(elsewhere.byToken(token).asksItself).toBe(true);
  profiles.remove('old');
  expect(elsewhere.byToken(token)).toBeUndefined();
});

test('a name is up to 40 plain characters', () => {
  const profiles = new AgentProfiles(home().paths);
  expect(profiles.byToken(profiles.ensure('a'.repeat(40)).token)).toBeDefined();
  for (const id of ['a'.repeat(41), '../x', 'My Agent'])
    expect(() => profiles.ensure(id)).toThrow('cannot name');
});
