// Two agents use each published server at once, first directly and then through one host. What they
// receive must be the same, apart from the changes that docs/reference/protocol.md lists.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { loopback } from '../../fixtures/helpers/remote';
import { removeTree } from '../../fixtures/live-folders.mjs';
import { rawAgent } from '../../fixtures/raw-agent';
import { ALLOW_ALL, serve } from '../../fixtures/served-host';
import { assertIsolated } from './harness/isolation.mjs';
import { SERVERS } from './servers/scripts';

/** All that Callkeeper declares, since servers offer tools by capability. */
const CAPABILITIES = {
  roots: { listChanged: true },
  sampling: {},
  elicitation: { form: {}, url: {} },
  extensions: { 'io.modelcontextprotocol/ui': { mimeTypes: ['text/html;profile=mcp-app'] } },
};
const PATIENCE_SECONDS = 120;
const SLOW_START = { listWaitSeconds: PATIENCE_SECONDS, startSeconds: PATIENCE_SECONDS };
const LISTS = {
  tools: 'tools/list',
  prompts: 'prompts/list',
  resources: 'resources/list',
  resourceTemplates: 'resources/templates/list',
};

let site;
beforeAll(async () => {
  assertIsolated();
  site = await loopback(({ url }, response) =>
    response
      .setHeader('content-type', 'text/html')
      .end(`<title>${url}</title><h1>${url}</h1><button onclick="document.title += ' clicked'">Go</button>`),
  );
});
afterAll(() => site.close());

/** Resolves for both agents once both have called it. */
function meetingPoint() {
  let waiting;
  return () =>
    new Promise<void>((go) => {
      if (!waiting) return void (waiting = go);
      waiting();
      waiting = undefined;
      go();
    });
}

/** Runs the script, and returns each step with what came back. */
async function transcriptOf(agent, { script }, { prefix, ...context }) {
  const roots = [{ uri: pathToFileURL(context.data).href }];
  agent.answer('roots/list', { roots });
  await agent.initialize('2025-11-25', CAPABILITIES);
  const transcript = [];
  for (const [key, method] of Object.entries(LISTS)) {
    const listed = (await agent.request(method)).result?.[key] ?? [];
    const isNamed = key === 'tools' || key === 'prompts';
    const own = isNamed ? listed.filter(({ name }) => name.startsWith(prefix)) : listed;
    transcript.push([method, own.map((entry) => (isNamed ? asDeclared(entry, prefix) : entry))]);
  }
  async function request(method, params, ownPrefix = prefix) {
    const { result, error } = await agent.request(method, {
      ...params,
      name: params.name && ownPrefix + params.name,
    });
    transcript.push([`${method} ${params.name ?? params.uri}`, { result, error }]);
  }
  const call = (name, args = {}, _meta?) => request('tools/call', { name, arguments: args, _meta });
  const callAsApp = (name) => request('tools/call', { name, arguments: {} }, '');
  await script({ ...context, request, call, callAsApp });
  return [...transcript, ['progress', agent.all('notifications/progress')]];
}

/** Undoes the listed changes: the prefix, the job handle in `outputSchema`, and `taskSupport`. */
function asDeclared({ name, outputSchema, execution, ...rest }, prefix) {
  const { $schema, ...own } = (prefix ? outputSchema?.anyOf[0] : outputSchema) ?? {};
  return { ...rest, name: name.slice(prefix.length), outputSchema: own };
}

test.each(Object.entries(SERVERS))(
  '%s',
  async (id, server) => {
    const dataIn = ({ folder }) => join(folder, 'data');
    const host = await serve((workspace) => ({
      ...ALLOW_ALL,
      // However slow the machine, no call gets a heartbeat or becomes a job.
      jobs: { heartbeatSeconds: PATIENCE_SECONDS, callPromoteSeconds: PATIENCE_SECONDS },
      mcpServers: { [id]: { ...server.launch({ data: dataIn(workspace) }), ...SLOW_START } },
    }));
    onTestFinished(host.stop);
    const data = dataIn(host);

    async function twoAgents(prefix, options) {
      removeTree(data);
      mkdirSync(data);
      const meet = meetingPoint();
      const transcripts = ['ann', 'bob'].map(async (who) => {
        const agent = rawAgent(host, { ...options, patienceMs: PATIENCE_SECONDS * 1000 });
        onTestFinished(() => void agent.child.kill());
        const steps = await transcriptOf(agent, server, { prefix, who, meet, data, site: site.origin });
        return JSON.parse(JSON.stringify(steps).replace(server.varies ?? /^$/g, '0'));
      });
      return Promise.all(transcripts);
    }

    const { args, env } = server.launch({ data });
    const direct = await twoAgents('', { argv: args, env: { ...host.env, ...env } });
    const through = await twoAgents(`${id}__`, {});
    for (const steps of [...direct, ...through]) steps[0][1].sort((a, b) => a.name.localeCompare(b.name));

    // Two paths that fail alike would prove nothing.
    const failures = direct[0].filter(([, { result, error }]) => error || result?.isError);
    expect(failures.length).toBe(server.failures ?? 0);
    expect(JSON.stringify(direct[0])).toContain(server.shows);
    expect(through).toEqual(direct);
  },
  400_000,
);
