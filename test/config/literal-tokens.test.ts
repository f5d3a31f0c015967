import fc from 'fast-check';
import { expect, test } from 'vitest';
import { replaceTokens } from '../../src/config/literal-tokens';

const SHAPED = `ghp_${'a'.repeat(36)}`;
const HASH = '4f9c2d1e8b7a6c5d4e3f2a1b0c9d8e7f6a5b4c3d';
const UUID = '4f9c2d1e-8b7a-4c5d-9e3f-2a1b0c9d8e7f';

test.each([
  ['GITHUB_PERSONAL_ACCESS_TOKEN', 'abc', '<abc>'],
  ['apiKey', 'a b/c=', '<a b/c=>'],
  ['PGPASSWORD', 'p$${x}', '<p${x}>'],
  ['Authorization', 'Bearer abc', 'Bearer <abc>'],
  ['--api-key', 'abc', '<abc>'],
  ['GH', SHAPED, `<${SHAPED}>`],
  ['', 'DOCS_TOKEN = "abc"', 'DOCS_TOKEN = "<abc>"'],
  ['Authorization', 'Bearer\u00a0abc', 'Bearer\u00a0<abc>'],
  ['', '--token=abc', '--token=<abc>'],
  ['-e', 'SLACK_TOKEN=abc', 'SLACK_TOKEN=<abc>'],
  ['--header', 'Authorization: Bearer a/b=', 'Authorization: Bearer <a/b=>'],
  ['-c', 'serve --password abc --port 1', 'serve --password <abc> --port 1'],
  ['HEADERS', '{"Authorization": "Bearer abc", "v": "1"}', '{"Authorization": "Bearer <abc>", "v": "1"}'],
  ['DATABASE_URL', 'postgres://me:p@ss@db/app', 'postgres://me:<p@ss>@db/app'],
  ['DB', 'Server=db;Password=abc;Pooling=true', 'Server=db;Password=<abc>;Pooling=true'],
  ['', 'https://${HOST}/mcp?profile=me&api_key=abc', 'https://${HOST}/mcp?profile=me&api_key=<abc>'],
  [
    '',
    'https://x.example/s/4f9a1c7e2b8d3f6a0c5e9b1d/mcp',
    'https://x.example/s/<4f9a1c7e2b8d3f6a0c5e9b1d>/mcp',
  ],
  ['Authorization', 'Bearer ${API_TOKEN:-abc}', 'Bearer <abc>'],
  ['Authorization', 'Bearer ${KEY_OF_MINE_X:-}', 'Bearer ${KEY_OF_MINE_X:-}'],
  ['API_TOKEN', '${OTHER:-abc}', '<abc>'],
  ['', UUID, `<${UUID}>`],
  ['SESSION_ID', HASH, `<${HASH}>`],
  ['VAULT_SECRET_ID', UUID, `<${UUID}>`],
  ['PROJECT_ID', SHAPED, `<${SHAPED}>`],
  ['', `https://${HASH}@git.example/r`, `https://<${HASH}>@git.example/r`],
  ['', `https://x.example:8443/${HASH}/sse`, `https://x.example:8443/<${HASH}>/sse`],
  ['', `\${BASE}/s/${HASH}`, `\${BASE}/s/<${HASH}>`],
])('finds the token in %s: %s', (name, text, expected) => {
  expect(replaceTokens(name, text, (token) => `<${token}>`)).toBe(expected);
});

test.each([
  ['API_TOKEN', '${env:API_TOKEN}'],
  ['TOKEN_FILE', 'token.txt'],
  ['GOOGLE_APPLICATION_CREDENTIALS', '/home/me/key.json'],
  ['MAX_TOKENS', '1000000'],
  ['USE_AUTH', 'true'],
  ['AUTHOR', 'Zoë'],
  ['API_KEY', '$${API_KEY}'],
  ['Authorization', 'Bearer $${env:API_KEY}'],
  ['API_KEY', '%API_KEY%'],
  ['API_KEY', '$S3_API_KEY'],
  ['API_KEY', '{env:API_KEY}'],
  ['API_KEY', 'op://work/tracker/key'],
  ['--from', `git+https://example.test/r@${HASH}`],
  ['-y', `github:acme/tool#${HASH}`],
  ['', `https://raw.githubusercontent.com/acme/tool/${HASH}/main.ts`],
  ['--commit', HASH],
  ['', `--sha256=${HASH}`],
  ['AZURE_TENANT_ID', UUID],
  ['NOTION_DATABASE', HASH],
  ['', `https://db.example/mcp?project_ref=${HASH}`],
  ['', `/nix/store/${HASH}-node/bin/node`],
  ['', `C:\\Users\\me\\${UUID}\\index.js`],
  ['', `\${workspaceFolder}/runs/${UUID}`],
  ['-y', 'aws-s3-ec2-k8s-mcp-server'],
  ['-y', '@modelcontextprotocol/server-sequential-thinking@2025.7.1'],
  ['', 'https://auth.example:8443/mcp?mode=read'],
  ['', `image@sha256:${'4f9a1c7e'.repeat(8)}`],
])('leaves %s: %s alone', (name, text) => {
  expect(replaceTokens(name, text, () => '!')).toBe(text);
});

test('putting each token back gives the text again', () => {
  const piece = fc.constantFrom(
    'token',
    '=',
    ': ',
    '://',
    '@',
    'me:',
    'Bearer ',
    '"',
    '&',
    ' ',
    '${X}',
    'abc',
    SHAPED,
  );
  fc.assert(
    fc.property(fc.constantFrom('', 'TOKEN'), fc.string({ unit: piece }), (name, text) => {
      const tokens = [];
      const hidden = replaceTokens(name, text, (token) => `\${secret:${tokens.push(token) - 1}}`);
      expect(hidden.replace(/\$\{secret:(\d+)\}/g, (_, index) => tokens[index])).toBe(text);
    }),
    { numRuns: 500 },
  );
});
