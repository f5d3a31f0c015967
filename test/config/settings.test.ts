import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BrokenFile } from '../../src/config/problem';
import { parseSettings } from '../../src/config/settings';
import { MAX_CONFIG_BYTES, readText } from '../../src/config/text-file';
import { home, put } from './home';

const problemsOf = (text) =>
  parseSettings('f', typeof text === 'string' ? text : JSON.stringify(text)).problems;

test.each([
  ['{\n  "jobs": {}\n  "output": {}\n}', 3, 3, /comma is missing/],
  ['\uFEFF{\r\n  "jobs": {\r\n    "waitSeconds": "5"\r\n  }\r\n}', 3, 5, /jobs.waitSeconds: expected number/],
  ['{\n  "approvals": {},\n  "approvals": {}\n}', 3, 3, /"approvals" appears twice/],
  ['{"servers": {\n"a": {"command": "C:\\Users\\x"}}}', 2, 18, /Windows path/],
  ['{"servers": {\n"a": {"command": "C:\\tools\\node"}}}', 2, 18, /Windows path/],
  ['{"servers": {\n"a": {"args": []}}}', 2, 1, /either "command" or "url"/],
  ['{"servers": {"a": {"url": "u"}},\n"mcpServers": {"a": {"url": "u"}}}', 1, 14, /under both/],
  ['{\n“jobs”: {}}', 2, 1, /straight double quotes/],
  ['{\n\u00a0"jobs": {}}', 2, 1, /U\+00A0/],
  ['{"jobs": {}', 1, 12, /closing \} is missing/],
  ['```json\n{}\n```', 1, 1, /Markdown/],
  ['{"servers": {"a": {"command": ""}}}', 1, 20, /must not be empty/],
  ['[]', 1, 1, /one JSON object/],
  ['{"approvals": {"rules": [\n{"comand": "rm *", "decision": "allow"}]}}', 2, 2, /Did you mean "command"/],
  [
    '{"verify": [{"tool": "t", "outcome":\n{"file": "f", "contians": "x"}}]}',
    2,
    15,
    /Did you mean "contains"/,
  ],
  [
    '{"verify": [{"tool": "t", "outcome":\n{"url": "u", "status": "200"}}]}',
    2,
    14,
    /status: expected number/,
  ],
  ['{"verify": [{"tool": "t",\n"outcome": {}}]}', 2, 1, /one of the keys file, url/],
  [`{"a":${'['.repeat(100_000)}`, 1, 1, /nested too deeply/],
])('names the place and cause of a mistake (%#)', (text, line, column, cause) => {
  const { settings, problems } = parseSettings('f', text);
  expect(settings).toBeUndefined();
  expect(problems[0]).toEqual({
    file: 'f',
    line,
    column,
    severity: 'error',
    message: expect.stringMatching(cause),
  });
});

test.each([
  [{ aprovals: {} }, 'approvals'],
  [{ mcp_servers: {} }, 'mcpServers'],
  [{ approvals: { timeout: 5 } }, 'timeoutSeconds'],
  [{ servers: { a: { command: 'x', Arguments: [], arg: [] } } }, 'args'],
])('warns of an unknown key and suggests one (%#)', (config, meant) => {
  expect(problemsOf(config).at(-1)).toMatchObject({
    severity: 'warning',
    message: expect.stringContaining(`Did you mean "${meant}"?`),
  });
});

test.each([
  { tool: 'Shell' },
  { tool: ' shell' },
  { tool: 'github' },
  { tool: 'mcp_h_t' },
  { tool: 'h__(a|b)' },
  { tool: 'WebFetch(domain:a)' },
  { command: 'Shell(rm)' },
  { command: 'rm\u00a0*' },
])('warns of a rule that cannot match (%#)', (rule) => {
  const rules = [
    { tool: 'My-App__Get_*', command: 'rm *', decision: 'deny' },
    { tool: 'Bash(rm:*)', decision: 'deny' },
    { tool: 'café__repos.delete', decision: 'deny' },
    { ...rule, decision: 'deny' },
  ];
  expect(problemsOf({ approvals: { rules } })).toMatchObject([{ severity: 'warning' }]);
});

test('warns of a pattern where only names work', () => {
  expect(problemsOf({ disabledTools: ['a__b', 'a__*'] })).toMatchObject([
    { message: expect.stringContaining('whole names') },
  ]);
});

test("takes a README's snippet", () => {
  const servers = { a: { type: ' Streamable-HTTP', url: 'u' }, b: { command: 'x', env: { PORT: 80 } } };
  expect(parseSettings('f', JSON.stringify({ $schema: 's', servers }))).toEqual({
    settings: { mcpServers: { a: { type: 'http', url: 'u' }, b: { command: 'x', env: { PORT: '80' } } } },
    problems: [],
  });
});

test.each(['', '\uFEFF', '// nothing yet\n'])('an empty file is an empty config (%#)', (text) => {
  expect(parseSettings('f', text)).toEqual({ settings: {}, problems: [] });
});

test('reads a file up to the size limit and no further', () => {
  const { file } = home();
  expect(readText(put(file, ' '.repeat(MAX_CONFIG_BYTES)))).toHaveLength(MAX_CONFIG_BYTES);
  expect(() => readText(put(file, ' '.repeat(MAX_CONFIG_BYTES + 1)))).toThrow(BrokenFile);
});

test('any value under a known key gives settings or an error, and never throws', () => {
  const key = fc.constantFrom(
    'servers',
    'mcpServers',
    'approvals',
    'rules',
    'verify',
    'effect',
    'env',
    'command',
    '__proto__',
  );
  fc.assert(
    fc.property(fc.object({ key, maxDepth: 4 }), (config) => {
      const { settings, problems } = parseSettings('f', JSON.stringify(config));
      expect(settings === undefined).toBe(problems.some(({ severity }) => severity === 'error'));
    }),
  );
});
