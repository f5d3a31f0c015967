// With `--asks callkeeper`, which of an agent's own prompts Callkeeper may answer with nobody asked.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { hookedAgent } from '../fixtures/hooked-agent';
import { ownHost } from '../fixtures/own-host';

const rules = [
  { command: 'touch *', decision: 'allow' },
  { command: 'make *', decision: 'allow' },
];
const ask = ['Bash(touch:*)', 'Edit(infra/**)', 'WebFetch(domain:a.test)', 'mcp__my_db__drop_table'];

let own;
beforeAll(async () => {
  const verify = [{ tool: 'shell', command: 'touch checked', outcome: { file: 'checked' } }];
  own = await ownHost({ approvals: { default: 'allow', rules }, verify });
  const files = {
    '.claude/settings.json': JSON.stringify({ permissions: { ask }, sandbox: { enabled: true } }),
    '.codex/rules/default.rules': 'prefix_rule(pattern = ["touch"], decision = "prompt")\n',
    '.vscode/settings.json': JSON.stringify({ 'chat.tools.terminal.autoApprove': { touch: false } }),
  };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(own.folder, name)), { recursive: true });
    writeFileSync(join(own.folder, name), text);
  }
  for (const id of ['claude-code', 'codex', 'vscode-chat'])
    own.host.profiles.update(id, { asksItself: false });
});
afterAll(() => own.stop());

/** The hook's decision, or what the question says if a person is asked. */
async function prompted(call, choice = 'deny') {
  const answer = call.prompt();
  const question = await Promise.race([own.question(), answer.then(() => undefined)]);
  question?.answer({ choice });
  const { decision } = await answer;
  return question ? question.card.why : decision;
}

test.each([
  ['codex', 'Bash', { command: 'touch a' }, /Codex's own ask rule/],
  ['claude-code', 'Bash', { command: 'true && touch b' }, /own ask rule Bash\(touch/],
  ['claude-code', 'Write', { file_path: 'infra/a', content: '' }, /own ask rule Edit/],
  ['claude-code', 'WebFetch', { url: 'https://a.test/' }, /own ask rule WebFetch/],
  ['claude-code', 'mcp__my_db__drop_table', {}, /own ask rule mcp__my_db/],
  ['claude-code', 'Bash', { command: 'mkdir a', dangerouslyDisableSandbox: true }, /outside.*sandbox/],
  ['claude-code', 'Bash', { command: 'mkdir b' }, /^allow$/],
  ['claude-code', 'WebFetch', { url: 'https://b.test/' }, /^allow$/],
  ['codex', 'Bash', { command: 'make a' }, /^allow$/],
])("%s's prompt for %s %j gets %s", async (agent, tool, input, expected) => {
  expect(await prompted(hookedAgent(own, agent).call(tool, input))).toMatch(expected);
});

test("a call that is denied at its prompt leaves no verifier's reading behind", async () => {
  const readings = () => readdirSync(join(own.paths.state, 'baselines'));
  const call = hookedAgent(own).bash('touch checked');
  await call.before();
  expect(readings()).toHaveLength(1);
  await prompted(call);
  await expect.poll(readings).toEqual([]);
});

test('no rule of ours lets Claude Code edit in plan mode', async () => {
  const write = (permission_mode) =>
    hookedAgent(own).call('Write', { file_path: permission_mode, content: '' }, { permission_mode });
  expect(await prompted(write('plan'))).toBe('Claude Code is in plan mode.');
  expect(await prompted(write('default'))).toBe('allow');
});

test('a default never lets a command out of the sandbox, but a grant that said so does', async () => {
  const codex = hookedAgent(own, 'codex');
  expect(await prompted(codex.bash('mkdir c'), 'session')).toContain("outside Codex's sandbox");
  expect(await prompted(codex.bash('mkdir d'))).toBe('allow');
});

test("a rule of ours does not skip a prompt that VS Code's settings ask for", async () => {
  const chat = hookedAgent(own, 'vscode');
  const decision = async (command) => (await chat.call('run_in_terminal', { command }).before()).decision;
  expect([await decision('touch c'), await decision('make c')]).toEqual([undefined, 'allow']);
});
