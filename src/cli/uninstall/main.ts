// The entry of dist/uninstall.js. The editor runs it as `vscode:uninstall`. The launcher keeps a copy beside it,
// which it runs as `uninstall.cjs --missing CLI ARGUMENT...` once the files of its installation are gone.
import { dirname } from 'node:path';
import { removeFromAgents, switchInstallation } from '../../agents/uninstall';
import { messageOf } from '../../errors/caught';
import { stateHome } from '../../state/workspace-paths';
import { runWithoutInstallation } from './missing-installation';

async function uninstall(home: string): Promise<void> {
  if (await switchInstallation(home, __dirname)) return;
  const problems = removeFromAgents(home);
  if (problems.length > 0) throw new Error(problems.join('\n'));
}

const [flag, cli = '', ...args] = process.argv.slice(2);
const running =
  flag === '--missing' ? runWithoutInstallation(dirname(__dirname), cli, args) : uninstall(stateHome());

running.catch((error: unknown) => {
  process.stderr.write(`callkeeper: ${messageOf(error)}\n`);
  process.exitCode = 1;
});
