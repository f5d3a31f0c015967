import { expect, test } from 'vitest';
import { Credentials } from '../../../src/helpers/remote/credentials';

test("a helper whose address changes does not take the old address's token there", async () => {
  let signedIn;
  const grant = JSON.stringify({ version: 1, tokens: { access_token: 'for-the-first' } });
  const secrets = { get: async (key) => (key === (signedIn ??= key) ? grant : undefined), remember() {} };
  const credentials = new Credentials('h', '/unused', secrets, fetch, () => {});
  const tokens = [];
  for (const host of ['first', 'second', 'first'])
    tokens.push(await credentials.token({ url: `https://${host}.example/mcp` }));
  expect(tokens).toEqual(['for-the-first', undefined, 'for-the-first']);
});
