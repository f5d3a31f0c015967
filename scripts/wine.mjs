// A Windows to test on: Wine, with Windows' own Node and MSYS2's bash, which Git for Windows is built on.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { removeTree } from '../test/fixtures/live-folders.mjs';
import { forwardingDll } from './forwarding-dll.mjs';
import { findProgram, installSystemPackage, run } from './programs.mjs';
import { cache } from './vscode.mjs';

const NODE_VERSION = '22';
const NODE = 'C:\\Program Files\\nodejs\\node.exe';

function environmentOf(prefix) {
  const { PATH, HOME } = process.env;
  const quiet = { WINEDEBUG: '-all', WINEDLLOVERRIDES: 'mscoree,mshtml,winemenubuilder.exe,winedbg.exe=' };
  return { PATH, HOME, LC_ALL: 'C.UTF-8', WINEPREFIX: prefix, ...quiet };
}

/** Ends every program of this prefix, and waits until Wine has saved it. */
function shutDown(prefix) {
  for (const flag of ['-k', '-w']) spawnSync('wineserver', [flag], { env: environmentOf(prefix) });
  // If the server has crashed, they wait for it for ever.
  for (const pid of readdirSync('/proc').filter(Number)) {
    try {
      const variables = readFileSync(
        `/proc/${pid}/task/${readdirSync(`/proc/${pid}/task`).at(-1)}/environ`,
        'utf8',
      );
      if (variables.split('\0').includes(`WINEPREFIX=${prefix}`)) process.kill(Number(pid), 'SIGKILL');
    } catch {
      // It has ended, or is another user's.
    }
  }
}

function installWine() {
  if (findProgram('wine') && findProgram('wineserver')) return;
  if (!['wine64', 'wine'].every(installSystemPackage))
    throw new Error('The Windows tests need Wine 8 or later. Install it, or run them on Windows.');
}

/**
 * Wine 8's server reads a pipe after freeing it, if a program closes the pipe just as a read or write completes
 * (async_set_result, in server/async.c). It crashes if that memory has been used again. So it is given a `free`
 * that lags a million blocks behind.
 */
const LATE_FREE = `
  void __libc_free(void *);
  void free(void *block) {
    static void *held[1 << 20];
    static unsigned next;
    if (!block) return;
    __libc_free(held[next]);
    held[next] = block;
    next = (next + 1) % (1 << 20);
  }`;

function buildLateFree(library) {
  if (!findProgram('cc') && !installSystemPackage('gcc'))
    throw new Error('The Windows tests need a C compiler. Install gcc.');
  const flags = ['-x', 'c', '-shared', '-fPIC', '-nostdlib', '-o', library, '-'];
  run('cc', flags, { input: LATE_FREE, stdio: ['pipe', 2, 2] });
  return library;
}

/** Made on first need, whole or not at all. */
function obtainTemplate() {
  const version = spawnSync('wine', ['--version'], { encoding: 'utf8' }).stdout.split(/\s/)[0];
  const template = join(cache, `${version}-node-${NODE_VERSION}`);
  if (existsSync(template)) return template;
  if (!findProgram('micromamba'))
    throw new Error("The Windows tests need micromamba, which provides Windows' Node and bash. Install it.");
  mkdirSync(cache, { recursive: true });
  const staging = mkdtempSync(`${template}-`);
  const [prefix, programs] = [join(staging, 'prefix'), join(staging, 'programs')];
  try {
    const packages = [`nodejs=${NODE_VERSION}`, 'm2-bash'];
    run('micromamba', [
      'create',
      '-qy',
      '-p',
      programs,
      '--platform',
      'win-64',
      '-c',
      'conda-forge',
      ...packages,
    ]);
    const options = { env: environmentOf(prefix), stdio: 'ignore' };
    run('wine', ['wineboot', '-i'], options);
    run('wine', ['winecfg', '-v', 'win10'], options);
    shutDown(prefix);

    const installed = (...path) => join(prefix, 'drive_c', 'Program Files', ...path);
    for (const folder of ['nodejs', 'Git/bin', 'tmp', 'etc', 'dev/shm', 'dev/mqueue'])
      mkdirSync(installed(folder), { recursive: true });
    copyFileSync(join(programs, 'node.exe'), installed('nodejs', 'node.exe'));
    for (const file of ['bash.exe', 'msys-2.0.dll'])
      copyFileSync(join(programs, 'Library/usr/bin', file), installed('Git/bin', file));
    // MSYS2 takes the folder two above its DLL for `/`. It would otherwise look for users in a domain.
    writeFileSync(installed('etc', 'nsswitch.conf'), 'passwd: files\ngroup: files\n');
    // Programs in Rust, such as ripgrep, take random bytes from a DLL that Wine 8 lacks.
    const random = join(prefix, 'drive_c/windows/system32/bcryptprimitives.dll');
    if (!existsSync(random))
      writeFileSync(random, forwardingDll('ProcessPrng', 'advapi32.SystemFunction036'));
    renameSync(prefix, template);
  } catch (error) {
    shutDown(prefix);
    // Another checkout may have made it meanwhile.
    if (!existsSync(template)) throw error;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  return template;
}

/** A fresh Windows, whose drive Z: is this machine's root. `folder` is empty, and `close` removes it. */
export function openWine() {
  installWine();
  const template = obtainTemplate();
  const scratch = mkdtempSync(join(cache, 'wine-run-'));
  const prefix = join(scratch, 'prefix');
  // Its 700 MB of libraries are linked. Only the registry is written to.
  run('cp', ['-al', template, prefix]);
  for (const file of ['system.reg', 'user.reg', 'userdef.reg'])
    run('cp', ['--remove-destination', join(template, file), prefix]);
  const drive = join(prefix, 'drive_c');
  const folder = join(drive, 'test');
  mkdirSync(folder);
  const spell = (path) =>
    (path.startsWith(drive) ? `C:${path.slice(drive.length)}` : `Z:${path}`).replaceAll('/', '\\');
  return {
    folder,
    spell,
    /** Resolves with its exit status, or with `crashed` if Wine's server ended first, which it then says. */
    async node(args, timeout) {
      const env = environmentOf(prefix);
      const server = spawn('wineserver', ['--foreground', '--persistent'], {
        env: { ...env, LD_PRELOAD: buildLateFree(join(scratch, 'late-free.so')) },
        stdio: ['ignore', 2, 2],
      });
      // A client that finds no server starts its own. `-k0` sends no signal, and succeeds once there is one.
      while (server.exitCode === null && spawnSync('wineserver', ['-k0'], { env }).status !== 0)
        await sleep(50);
      // Node cannot use a Unix pipe as its standard output there.
      const node = spawn('wine', [NODE, ...args], { env, stdio: 'ignore', timeout, killSignal: 'SIGKILL' });
      const crash = once(server, 'exit').then((ended) => ['crashed', ended]);
      // A client that loses its server exits with 0, and may be seen to do so first.
      const exit = once(node, 'exit').then((ended) => sleep(1000, ended));
      const [status, serverEnd] = await Promise.race([exit, crash]);
      if (status === 'crashed') console.error(`Wine's server ended: ${serverEnd[1] ?? serverEnd[0]}.`);
      return status;
    },
    close() {
      shutDown(prefix);
      removeTree(scratch);
    },
  };
}
