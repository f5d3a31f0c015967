import { spawn } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { agentCommandOf } from '../../src/processes/agent-process';
import { psWords, windowsWords } from '../../src/processes/command-line';

test.each([
  [
    String.raw`"C:\a b\claude.exe" --disallowedTools "Bash(rm *)"`,
    ['C:\\a b\\claude.exe', '--disallowedTools', 'Bash(rm *)'],
  ],
  [String.raw`a\\b d"e f"g h`, ['a\\\\b', 'de fg', 'h']],
  [String.raw`a\\\"b c`, ['a\\"b', 'c']],
  [String.raw`a\\\\"b c" d`, ['a\\\\b c', 'd']],
])('the Windows command line %s', (line, words) => expect(windowsWords(line)).toEqual(words));

test("on macOS, a program's path keeps its spaces", () => {
  const codex = '/Users/me/Library/Application Support/fnm/bin/codex';
  expect(psWords(codex, `${codex} exec --json`)).toEqual([codex, 'exec', '--json']);
  expect(psWords(codex, codex)).toEqual([codex]);
  expect(psWords('(node)', 'node a.js')).toEqual(['node', 'a.js']);
});

test("an agent's program is known by its whole path, so that no other of that name is started", async () => {
  const args = ['-e', 'process.stdin.resume()', 'exec'];
  const agent = spawn(process.execPath, args);
  onTestFinished(() => void agent.kill());
  await expect.poll(() => agentCommandOf(agent.pid)).toEqual([process.execPath, ...args]);
});
