/** Packages and images whose process holds one client's state: a page, a terminal, a chain of thoughts. */
const STATEFUL_PACKAGES = [
  '@playwright/mcp',
  'playwright[-/]mcp(-server)?',
  'mcp([-/]server)?[-/](playwright|puppeteer|selenium|browserbase|browser-use)',
  'server-puppeteer',
  'puppeteer-mcp(-server)?',
  '(chrome|firefox)-devtools-mcp',
  '@browserbasehq/mcp',
  '(server-|mcp/)sequential-?thinking',
  'desktop-commander',
];

// A package may have a scope or a registry before it, and a version, a tag or a script's path after it.
const STATEFUL = new RegExp(`(^|[ /])(${STATEFUL_PACKAGES.join('|')})($|[ @:/.=])`, 'i');
const STATEFUL_SUBCOMMAND =
  /\b(playwright(@\S+)? run-(test-)?mcp-server|serena start-mcp-server|browser-use\S* --mcp)\b/;

/** Whether a helper is a server that two agents are known to spoil for each other. */
export function keepsSessionState({
  command = '',
  args = [],
}: {
  command?: string;
  args?: string[];
}): boolean {
  const line = [command, ...args].join(' ').replaceAll('\\', '/');
  return STATEFUL.test(line) || STATEFUL_SUBCOMMAND.test(line);
}
