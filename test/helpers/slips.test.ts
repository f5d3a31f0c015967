import { expect, test } from 'vitest';
import { repairTool } from '../../src/helpers/catalog/tool-repair';
import { parseReply } from '../../src/helpers/client/parse-reply';
import { forwardedWithoutNulls } from '../../src/helpers/null-fields';
import { checkedResult } from '../../src/helpers/results';

const schema = { type: 'object', properties: { q: { type: 'string' } } };

test.each([
  [{ inputSchema: JSON.stringify(schema) }, { inputSchema: schema }],
  [{ input_schema: schema }, { inputSchema: schema }],
  [{ parameters: schema }, { inputSchema: schema }],
  [{ description: ['One.', 'Two.'] }, { description: 'One.\nTwo.' }],
  [{ annotations: { title: 5, readOnlyHint: true } }, { annotations: { readOnlyHint: true } }],
])('a tool with %j is repaired', (given, repaired) => {
  expect(repairTool({ name: 't', ...given })).toEqual(expect.objectContaining(repaired));
});

test("Python's NaN and Infinity cost no answer, and are a fault", async () => {
  const values = '{"a":NaN,"b":[-Infinity,Infinity],"c":"\\" NaN"}';
  const reply = parseReply(`{"jsonrpc":"2.0","id":1,"result":{"content":[],"structuredContent":${values}}}`);
  const { result, fault } = await checkedResult(reply.result, {});
  expect(result.structuredContent).toEqual({ a: 'NaN', b: ['-Infinity', 'Infinity'], c: '" NaN' });
  expect(fault.errorClass).toBe('invalid_result');
});

test('nulls for absent fields are left out of prompts, resources and completions', () => {
  const content = { type: 'text', text: 'x' };
  expect(
    [
      { description: null, messages: [{ role: 'user', content: { ...content, annotations: null } }] },
      { contents: [{ uri: 'x://a', mimeType: null, text: 'x', blob: null, _meta: { kept: null } }] },
      { completion: { values: [], total: null } },
    ].map(forwardedWithoutNulls),
  ).toEqual([
    { messages: [{ role: 'user', content }] },
    { contents: [{ uri: 'x://a', text: 'x', _meta: { kept: null } }] },
    { completion: { values: [] } },
  ]);
});
