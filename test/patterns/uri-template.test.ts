import { expect, test } from 'vitest';
import { matchesUriTemplate } from '../../src/patterns/uri-template';

test.each([
  ['db://{table}/rows/{id}', ['db://users/rows/7'], ['db://users/rows/7/x', 'db:///rows/7', 'x://a/rows/7']],
  ['file:///{+path}', ['file:///a/b.txt'], ['file:///']],
  ['repo://x{/path*}{.kind}', ['repo://x/a/b.md'], ['repo://x/a']],
  ['find://all{?q,page}', ['find://all?q=1&page=2', 'find://all?q=1'], ['find://allx']],
  ['a://café (1)/{id}', ['a://café (1)/2', 'a://caf%C3%A9%20(1)/2'], ['a://café 1/2']],
  ['a://{unclosed', [], ['a://x']],
  [`a://${'{+x}'.repeat(40)}!`, [], [`a://${'x'.repeat(200)}`]],
])('%s', (template, matching, others) => {
  expect([...matching, ...others].filter((uri) => matchesUriTemplate(template, uri))).toEqual(matching);
});
