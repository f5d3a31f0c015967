import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { AgentProfiles } from '../../src/agents/profiles';
import { ALLOW_ALL, serve } from '../fixtures/served-host';
import { startFixture } from './fixture-server.mjs';
import { conformance } from './suite.mjs';

let fixture, host, doorman, doorUrl;

/** The suite cannot send a token, so this adds one and changes nothing else. */
function addingToken(port, token) {
  return createServer({ keepAliveTimeout: 0 }, (incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${token}` };
    const { method, url: path } = incoming;
    const onward = request({ host: '127.0.0.1', port, method, path, headers, agent: false }, (reply) => {
      outgoing.writeHead(reply.statusCode, reply.headers).flushHeaders();
      reply.pipe(outgoing);
    });
    incoming.pipe(onward).on('error', () => outgoing.destroy());
    outgoing.on('close', () => onward.destroy());
  });
}

beforeAll(async () => {
  fixture = await startFixture();
  let token;
  host = await serve(({ paths }) => {
    ({ token } = new AgentProfiles(paths).ensure('suite'));
    return {
      ...ALLOW_ALL,
      mcpServers: { modern: { url: fixture.modernUrl }, legacy: { url: fixture.legacyUrl } },
    };
  });
  const { http } = JSON.parse((await host.cli(['status', '--json'])).stdout);
  doorman = addingToken(new URL(http).port, token);
  await once(doorman.listen(0, '127.0.0.1'), 'listening');
  doorUrl = `http://127.0.0.1:${doorman.address().port}/mcp`;
});

afterAll(async () => {
  doorman?.close().closeAllConnections();
  await host?.stop();
  fixture?.close();
});

/** For each scenario that ran, the checks that failed or drew a warning. */
async function faultsOf(version, url, flags) {
  const results = mkdtempSync(join(host.root, 'results-'));
  const run = await conformance(version);
  const env = { NODE_OPTIONS: `--require ${JSON.stringify(join(import.meta.dirname, 'patience.cjs'))}` };
  await run(['server', '--url', url, '--output-dir', results, ...flags], { cwd: results, env });
  return Object.fromEntries(
    readdirSync(results).map((folder) => {
      const checks = JSON.parse(readFileSync(join(results, folder, 'checks.json'), 'utf8'));
      const faults = checks.filter(({ status }) => status === 'FAILURE' || status === 'WARNING');
      const scenario = folder.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, '');
      return [scenario, faults.map(({ id, errorMessage }) => `${id}: ${errorMessage}`)];
    }),
  );
}

const missed = (faults) => Object.fromEntries(Object.entries(faults).filter(([, found]) => found.length > 0));

test.each([
  ['directly', () => fixture.modernUrl],
  ['through Callkeeper to an older helper', () => `${doorUrl}?helper=legacy`],
  ['through Callkeeper to a 2026-07-28 helper', () => `${doorUrl}?helper=modern`],
])('all 30 active scenarios of 0.1.16 pass %s', async (_, url) => {
  const faults = await faultsOf('0.1.16', url(), []);
  expect(missed(faults)).toEqual({});
  expect(Object.keys(faults)).toHaveLength(30);
});

test.each([
  ['directly', () => fixture.modernUrl],
  ['through Callkeeper', () => `${doorUrl}?helper=modern`],
])('all 37 scenarios that 2026-07-28 requires pass %s', async (_, url) => {
  const faults = await faultsOf('0.2.0-alpha.12', url(), ['--requirements', '2026-07-28']);
  // The suite also runs, without scoring them, scenarios for extensions and drafts that the fixture lacks.
  const unscored = /^(tasks-(?!status-notifications)|json-schema-2020-12|http-custom-header)/;
  const misses = Object.entries(missed(faults));
  expect(misses.filter(([name]) => !unscored.test(name))).toEqual([]);
  expect([Object.keys(faults).length, misses.length]).toEqual([37 + 13, 11]);
});
