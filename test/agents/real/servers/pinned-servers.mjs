// Published MCP servers that need no network. Two more are in package.json, since `npm test` uses them too.
import { join } from 'node:path';
import { obtainPackage, packageFolder } from '../../../../scripts/npm-packages.mjs';

const PINNED = {
  playwright: ['@playwright/mcp', '0.0.86', 'cli.js'],
  memory: ['@modelcontextprotocol/server-memory', '2026.8.31', 'dist/index.js'],
  thinking: ['@modelcontextprotocol/server-sequential-thinking', '2026.8.31', 'dist/index.js'],
  clock: ['@modelcontextprotocol/server-basic-vanillajs', '2.0.3', 'dist/index.js'],
};

export function installPinnedServers() {
  for (const [name, version] of Object.values(PINNED)) obtainPackage(name, version);
}

export function pinnedServer(id, ...args) {
  const [name, version, entry] = PINNED[id];
  return { command: process.execPath, args: [join(packageFolder(name, version), entry), ...args] };
}
