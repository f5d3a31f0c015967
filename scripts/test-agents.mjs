// `npm run test:agents`: drives the real agents. `npm run test:agents -- FILE...` runs those tests alone.
import { succeedsIsolated } from '../test/agents/real/harness/isolation.mjs';
import { installPinnedAgents } from '../test/agents/real/harness/pinned-agents.mjs';
import { installPinnedServers } from '../test/agents/real/servers/pinned-servers.mjs';
import { installDependencies, run } from './programs.mjs';
import { obtainChromium, obtainVSCode } from './vscode.mjs';

// Everything is downloaded first, since the tests have no network.
installDependencies();
run('npm', ['run', 'build']);
installPinnedAgents();
installPinnedServers();
await obtainVSCode();
obtainChromium();

const vitest = ['node_modules/vitest/vitest.mjs', 'run', '--config', 'test/agents/real/vitest.config.mjs'];
process.exitCode = succeedsIsolated([process.execPath, ...vitest, ...process.argv.slice(2)]) ? 0 : 1;
