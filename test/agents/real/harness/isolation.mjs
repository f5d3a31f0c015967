// Real agents run only in a network namespace that has loopback alone, so that they can reach nobody.
// `node isolation.mjs COMMAND...` runs a command in one.
import { networkInterfaces } from 'node:os';
import { fileURLToPath } from 'node:url';
import { findProgram, installSystemPackage, succeeds } from '../../../../scripts/programs.mjs';

export function assertIsolated() {
  const outside = Object.keys(networkInterfaces()).filter((name) => name !== 'lo');
  if (outside.length > 0 || !process.env.CALLKEEPER_TEST_ISOLATED)
    throw new Error('Real agents run only with loopback alone. Use `npm run test:agents -- FILE`.');
}

export function succeedsIsolated(command, options) {
  if (process.platform !== 'linux') throw new Error('The tests with real agents need Linux.');
  const PATH = `${process.env.PATH}:/usr/sbin:/sbin`;
  if (!succeeds('sh', ['-c', 'command -v ip'], { env: { PATH }, stdio: 'ignore' }))
    installSystemPackage('iproute2');
  const namespace = process.getuid() === 0 ? '-n' : '-rn';
  if (!findProgram('unshare') || !succeeds('unshare', [namespace, 'true']))
    throw new Error(
      `The tests with real agents need a network namespace, and \`unshare ${namespace}\` failed.`,
    );
  const env = { ...process.env, PATH, CALLKEEPER_TEST_ISOLATED: '1' };
  // Node parses these certificates at every start, and there is nobody to check against them.
  delete env.NODE_EXTRA_CA_CERTS;
  const script = 'ip link set lo up && exec "$@"';
  return succeeds('unshare', [namespace, 'sh', '-c', script, 'sh', ...command], { env, ...options });
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  process.exitCode = succeedsIsolated(process.argv.slice(2), { cwd: process.cwd() }) ? 0 : 1;
