import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { generatedFiles } from '../../scripts/reference/generated-files.mjs';

test('the generated pages and the JSON Schema are current', async () => {
  for (const [path, text] of await generatedFiles())
    expect(readFileSync(path, 'utf8'), `${path} is stale. Run: npm run reference`).toBe(text);
});
