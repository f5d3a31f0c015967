import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { widenOutputSchema } from '../../src/helpers/catalog/output-schema';
import { ALLOW_ALL, serve } from '../fixtures/served-host';
import { startFixture } from './fixture-server.mjs';

const published = (name, ...args) => ({
  command: process.execPath,
  args: [
    resolve(import.meta.dirname, `../../node_modules/@modelcontextprotocol/${name}/dist/index.js`),
    ...args,
  ],
});

const FIXTURE_USE = {
  calls: ['simple_text', 'audio_content', 'multiple_content_types', 'error_handling'].map((name) => [
    `test_${name}`,
  ]),
  prompt: ['test_prompt_with_arguments', { arg1: 'a', arg2: 'b' }],
  resources: ['test://static-binary', 'test://template/5/data'],
};
const USES = {
  everything: {
    calls: [
      ['echo', { message: 'héllo' }],
      ['get-sum', { a: 2, b: 3 }],
      ['get-tiny-image'],
      ['get-annotated-message', { messageType: 'error', includeImage: true }],
      ['get-resource-links', { count: 2 }],
      ['get-structured-content', { location: 'Chicago' }],
    ],
    prompt: ['args-prompt', { city: 'Oslo' }],
    resources: ['demo://resource/static/document/architecture.md'],
  },
  filesystem: {
    calls: [
      ['read_text_file', { path: 'note.txt' }],
      ['list_directory', { path: '.' }],
      ['search_files', { path: '.', pattern: '*.txt' }],
      ['read_text_file', { path: 'missing.txt' }],
    ],
  },
  olderHttp: FIXTURE_USE,
  modernHttp: FIXTURE_USE,
};

let fixture, host, helpers;
const agents = {};

beforeAll(async () => {
  fixture = await startFixture();
  host = await serve(({ folder }) => {
    writeFileSync(join(folder, 'note.txt'), 'A note.\n');
    helpers = {
      everything: published('server-everything'),
      filesystem: published('server-filesystem', folder),
      olderHttp: { url: fixture.legacyUrl },
      modernHttp: { url: fixture.modernUrl },
    };
    return { ...ALLOW_ALL, mcpServers: helpers };
  });
  for (const era of ['legacy', 'modern']) agents[era] = await host.agent({ era });
});
afterAll(async () => {
  await host?.stop();
  fixture?.close();
});

/** Without what belongs to one hop and one revision: the server's name and cache hints. */
function essence({ ttlMs, cacheScope, resultType, _meta = {}, ...result }) {
  const { 'io.modelcontextprotocol/serverInfo': serverInfo, ...meta } = _meta;
  return { ...result, meta };
}

async function observe(client, { calls, prompt, resources = [] }, prefix = '') {
  const seen = [];
  for (const [name, given = {}] of calls)
    seen.push(await client.callTool({ name: prefix + name, arguments: given }));
  if (prompt) seen.push(await client.getPrompt({ name: prefix + prompt[0], arguments: prompt[1] }));
  for (const uri of resources) seen.push(await client.readResource({ uri }));
  return seen.map(essence);
}

describe.each(Object.keys(USES))('%s', (helper) => {
  let directResults, directTools;

  beforeAll(async () => {
    const { url, ...launch } = helpers[helper];
    const versionNegotiation = helper === 'modernHttp' ? { mode: { pin: '2026-07-28' } } : undefined;
    const direct = new Client({ name: 'direct', version: '1' }, { versionNegotiation });
    const stdio = () => new StdioClientTransport({ ...launch, cwd: host.folder, stderr: 'ignore' });
    await direct.connect(url ? new StreamableHTTPClientTransport(new URL(url)) : stdio());
    directTools = (await direct.listTools()).tools;
    directResults = await observe(direct, USES[helper]);
    await direct.close();
  });

  test.each(['legacy', 'modern'])('gives a %s agent what a direct connection gives', async (era) => {
    const prefix = `${helper}__`;
    // Task support is the host's business, and 2026-07-28 has no such member.
    const plain = ({ execution, ...tool }) => tool;
    const expected = directTools.map(({ name, outputSchema, ...tool }) =>
      plain({
        ...tool,
        name: prefix + name,
        ...(outputSchema && { outputSchema: widenOutputSchema(outputSchema) }),
      }),
    );
    // A helper may offer more to the host, which can answer its questions.
    const offered = async () => (await agents[era].listTools()).tools.map(plain);
    await expect
      .poll(offered)
      .toEqual(expect.arrayContaining(expected.filter(({ name }) => name.length <= 48)));
    expect(await observe(agents[era], USES[helper], prefix)).toEqual(directResults);
  });
});
