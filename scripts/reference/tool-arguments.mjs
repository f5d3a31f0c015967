// The built-in tools' arguments as a page, from what a real host tells an agent.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stopBackgroundHosts } from '../../test/fixtures/background-hosts.mjs';
import { checkout } from '../programs.mjs';
import { code, sentence, table } from './markdown.mjs';

async function listTools() {
  const root = mkdtempSync(join(tmpdir(), 'ck-reference-'));
  const [state, cwd] = [join(root, 'state'), join(root, 'project')];
  mkdirSync(cwd);
  const client = new Client({ name: 'reference', version: '1.0.0' });
  const env = { HOME: root, USERPROFILE: root, CALLKEEPER_HOME: state };
  const args = [join(checkout, 'dist', 'cli.js'), 'connect'];
  try {
    await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd, env }));
    return (await client.listTools()).tools;
  } finally {
    await client.close();
    stopBackgroundHosts(state);
    rmSync(root, { recursive: true, force: true, maxRetries: 10 });
  }
}

function typeOf(schema) {
  if (schema.enum) return schema.enum.map(code).join(', ');
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(' or ');
  if (schema.maxItems) return `list of up to ${schema.maxItems}`;
  const isBounded = schema.maximum < Number.MAX_SAFE_INTEGER;
  return [schema.type].flat().join(' or ') + (isBounded ? `, ${schema.minimum} to ${schema.maximum}` : '');
}

function rowsOf({ properties = {}, required = [] }, prefix = '') {
  return Object.entries(properties).flatMap(([name, schema]) => [
    [
      code(prefix + name),
      typeOf(schema),
      required.includes(name) ? 'Yes' : '',
      schema.description ? sentence(schema.description) : '',
    ],
    ...(schema.items ? rowsOf(schema.items, `${prefix}${name}[].`) : []),
  ]);
}

export async function toolArgumentsPage() {
  return [
    "# Built-in tools' arguments",
    '[Jobs](jobs.md) describes `shell` and the job tools, and [File tools](tools.md) the others.',
    ...(await listTools()).flatMap(({ name, inputSchema }) => [
      `## ${code(name)}`,
      table(['Argument', 'Type', 'Required', 'Meaning'], rowsOf(inputSchema)) || 'It takes no arguments.',
    ]),
  ];
}
