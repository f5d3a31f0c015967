import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CallFacts } from '../../src/approvals/call-facts';
import { cardText } from '../../src/approvals/card';
import { ruleCheck } from '../../src/approvals/rules';
import { approvalsWith } from '../fixtures/approvals';

const denying = (...paths) => ({
  default: 'allow',
  rules: paths.map((path) => ({ path, decision: 'deny' })),
});

test.each([
  [
    'git add -A && git commit -m x && git push origin main',
    'Pushes commits to origin/main; stages changes; makes a commit',
  ],
  [
    'npm test && git reset --hard && git push -f origin main',
    'Overwrites history on origin/main; discards all uncommitted changes',
  ],
  [
    'touch a; touch b; touch c; touch d; touch d',
    'Creates or touches a; creates or touches b; creates or touches c; and 1 more',
  ],
  ['git commit -nm x', 'Makes a commit, and skips its hooks'],
])('the risk of %s tells each of its gravest steps', (line, risk) => {
  const { ask, shell } = approvalsWith();
  expect(ask(shell(line)).question.card.risk).toBe(risk);
});

test('the first three lines name the rule that makes a mere search ask', () => {
  const { put, ask, shell } = approvalsWith(denying('private/**'));
  put('private/a');
  const lines = cardText(ask(shell('grep -r x .')).question.card).split('\n');
  expect(lines[2]).toBe('It may fall under the rule: deny path "private/**".');
});

test('one grant serves the test runs of a Python environment, and no other script or module path', async () => {
  const { put, shell, answer, allBut } = approvalsWith();
  put('.venv/bin/activate', 'other/bin/activate', 'env.sh', 'tests/a.py');
  await answer(shell('source .venv/bin/activate && PYTHONPATH=src pytest -q'), 'session');
  const again = 'source ./.venv/bin/activate && PYTHONPATH=src pytest -x tests/a.py 2>&1 | tail';
  expect(allBut('allowed', [again])).toEqual([]);
  const others = [
    'source env.sh',
    'source other/bin/activate',
    'PYTHONPATH=/tmp pytest',
    'PYTHONPATH=src ls',
  ];
  expect(allBut('asks', others)).toEqual([]);
});

test("a path rule catches an archive and a flag's value, and spares a verb or a message", () => {
  const { put, allBut } = approvalsWith(denying('build/**', 'src/private/**'));
  put('build/a', 'src/private/a', 'docs/a');
  expect(allBut('asks', ['tar czf a.tgz .', 'tar -czf a.tgz -C src .', 'zip -r a.zip src'])).toEqual([]);
  expect(allBut('denied', ['python3 a.py --in=build/a', 'git add build', 'bun run build/a'])).toEqual([]);
  const spared = ['npm run build', 'make build', 'cargo build', 'git commit -m build', 'tar czf a.tgz docs'];
  expect(allBut('allowed', spared)).toEqual([]);
});

test('a patch or a new link is no way to write a protected file unasked', () => {
  const { folder, put, allBut } = approvalsWith({ default: 'allow' });
  put('.git/hooks/a', '.mcp.json');
  const diff = (name) => `--- a/${name}\n+++ b/${name}\n@@ -1 +1 @@\n-text\n+other\n`;
  writeFileSync(join(folder, 'bad.diff'), diff('.mcp.json'));
  writeFileSync(join(folder, 'good.diff'), diff('a.txt'));
  const asking = [
    'git apply bad.diff',
    `patch -p1 <<'EOF'\n${diff('.vscode/tasks.json')}EOF`,
    "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: .claude/settings.json\n+{}\n*** End Patch\nEOF",
    'ln -s .git/hooks link && echo x > link/pre-push',
    'ln .mcp.json copy',
  ];
  expect(allBut('asks', asking)).toEqual([]);
  expect(allBut('allowed', ['git apply good.diff', 'git apply --check bad.diff', 'ln -s a b'])).toEqual([]);
});

test('path rules stop matching at their deadline, and then may match', () => {
  const { put, shell, folder } = approvalsWith();
  put('a', 'b', 'c');
  let tried = 0;
  const slow = () => {
    tried++;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
    return false;
  };
  const facts = new CallFacts(shell('grep -r x .'), [folder]);
  const catches = ruleCheck(facts, 1);
  expect([catches({ path: slow }), catches({ path: slow }), tried]).toEqual(['maybe', 'maybe', 1]);
  expect(ruleCheck(facts, Infinity)({ path: slow })).toBe('no');
});

test.each([
  ['NFC', 'NFD'],
  ['NFD', 'NFC'],
])('a deny rule with accents in %s catches a path in %s', (ruleForm, pathForm) => {
  const { allBut } = approvalsWith(denying('clé/**'.normalize(ruleForm), 'privé*'.normalize(ruleForm)));
  expect(allBut('denied', ['cat clé/a'.normalize(pathForm), 'cat a/privé.txt'.normalize(pathForm)])).toEqual(
    [],
  );
});
