import type { Command } from 'commander';
import { terminalAsker } from './terminal-asker';
import { openTerminalHost, say } from './terminal-host';
import { configOption, findWorkspacePaths, workspaceOption } from './workspace';

async function serve(options: { workspace?: string; config?: string }): Promise<void> {
  const paths = await findWorkspacePaths(options.workspace);
  const stopped = new Promise((stop) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, stop);
  });
  const host = await openTerminalHost({ paths, trustedFile: options.config, asker: terminalAsker() });
  try {
    await host.gateway.listen();
  } catch (error) {
    await host.close('leave-jobs');
    throw error;
  }
  say(`Callkeeper is ready in ${paths.folders[0] ?? 'no folder'}. Agents launch "callkeeper connect".`);
  await stopped;
  await host.close('stop');
  process.exit();
}

export function addServeCommand(program: Command): void {
  program
    .command('serve')
    .description('run a host without an editor; it asks on its terminal, and refuses if it has none')
    .addOption(workspaceOption())
    .addOption(configOption())
    .action(serve);
}
