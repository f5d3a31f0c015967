import { expect, test } from 'vitest';
import { planFor } from '../../src/calls/verification-plan';
import { configSchema } from '../../src/config/schema/config';
import { namesOf } from '../../src/config/tool-patterns';
import { isSwitchedOn } from '../../src/gateway/catalog';
import { offeredName } from '../../src/helpers/catalog/names';
import { approvalsWith } from '../fixtures/approvals';

const denying = (...rules) => ({
  default: 'allow',
  rules: rules.map((rule) => ({ ...rule, decision: 'deny' })),
});
const [HELPER, OWN] = ['acme-github-enterprise', 'delete_pending_pull_request.review'];
const tool = { name: offeredName(HELPER, OWN), group: 'helper', helper: HELPER, definition: { name: OWN } };

test.each([
  tool.name,
  `${HELPER}__${OWN}`,
  `mcp__${HELPER}`,
  `mcp__${HELPER}__delete_pending_pull_request_review`,
  `mcp__callkeeper__${tool.name}`,
])('%s names a tool whose offered name was shortened, in a rule, disabledTools and verify', (name) => {
  const { request, helper, verdict } = approvalsWith(denying({ tool: name }));
  expect(tool.name).not.toContain(HELPER);
  expect(verdict(request(tool, { target: '' }, {}))).toBe('denied');
  expect(verdict(helper('acme__other'))).toBe('allowed');
  const mcpServers = { [HELPER]: { command: 'x' } };
  const config = configSchema.parse({
    mcpServers,
    disabledTools: [name],
    verify: [{ tool: name, key: ['a'] }],
  });
  expect(isSwitchedOn(tool, config)).toBe(false);
  expect(planFor(config, namesOf(tool))).toEqual({ key: ['a'] });
});

test('a helper that is itself called mcp keeps its rules to itself', () => {
  const rules = [{ tool: 'mcp__*', decision: 'allow' }];
  const { helper, verdict } = approvalsWith({ rules }, { mcpServers: { mcp: { command: 'x' } } });
  expect([verdict(helper('mcp__a')), verdict(helper('other__a'))]).toEqual(['allowed', 'asks']);
});

test.each([
  [{ command: 'touch:*' }, ['touch a', 'touch'], ['touched a']],
  [{ command: 'npm run test:*' }, ['npm run test:unit', 'npm run test -- a'], ['npm run build']],
  [{ tool: 'Bash(rm:*)' }, ['rm a'], ['ls']],
  [{ command: 'Bash(git push *)' }, ['git push origin'], ['git pull']],
  [{ tool: 'Bash' }, ['ls'], []],
  [{ tool: 'Read(.env)' }, ['cat .env'], ['cat a']],
  [{ tool: 'Read(/config/**)' }, ['cat config/a'], ['cat app/config/a']],
  [{ tool: 'Edit(docs/**)' }, ['echo > docs/a'], ['cat docs/a']],
  [{ path: '//srv/data/**' }, ['cat /srv/data/a'], ['cat srv/data/a']],
])("Claude Code's %j denies %j and not %j", (rule, denied, allowed) => {
  const { allBut } = approvalsWith(denying(rule));
  expect([...allBut('denied', denied), ...allBut('allowed', allowed)]).toEqual([]);
});

test('Read and Edit rules hold for the file tools', () => {
  const { file, verdict } = approvalsWith(denying({ tool: 'Read(./a)' }, { tool: 'Edit(b)' }));
  const calls = [file('read', 'a'), file('write', 'a'), file('read', 'b'), file('write', 'b')];
  expect(calls.map((call) => verdict(call))).toEqual(['denied', 'denied', 'allowed', 'denied']);
});

test('a path rule catches a glob, a brace, a cd and a recursive search that reach its file', () => {
  const { put, allBut } = approvalsWith(denying({ path: 'config/prod.json' }));
  put('config/prod.json', 'config/dev.yml', 'src/a');
  const named = ['cat config/*.json', 'cat config/{prod,x}.json', 'cd config && cat prod.json'];
  const unknown = ['dump c*/p*', 'dump config/{prod,x}.json', 'cd config && dump prod.json'];
  expect(allBut('denied', [...named, ...unknown])).toEqual([]);
  expect(
    allBut('asks', ['grep -rn text .', 'rg text', 'cp -r config copy', 'rm -r config', 'cat $F']),
  ).toEqual([]);
  expect(allBut('allowed', ['cat config/*.yml', 'grep -r text src', 'ls', 'npm test'])).toEqual([]);
  expect(allBut('allowed', ['echo $HOME', 'ls --unheard-of', 'git commit -m "$(date)"'])).toEqual([]);
  expect(allBut('asks', ['ls | xargs cat', 'grep --unheard-of text .', 'cd $A; cat prod.json'])).toEqual([]);
});
