// What differs between the packages of the platforms: ripgrep and, on Windows, koffi.
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { obtainPackage } from '../npm-packages.mjs';
import { checkout } from '../programs.mjs';

/** The Marketplace's name for each platform, and Node's. The 64-bit Linux ripgreps are static, so they serve Alpine. */
export const TARGETS = {
  'win32-x64': 'win32-x64',
  'win32-arm64': 'win32-arm64',
  'darwin-x64': 'darwin-x64',
  'darwin-arm64': 'darwin-arm64',
  'linux-x64': 'linux-x64',
  'linux-arm64': 'linux-arm64',
  'linux-armhf': 'linux-arm',
  'alpine-x64': 'linux-x64',
  'alpine-arm64': 'linux-arm64',
};

const modules = join(checkout, 'node_modules');

function addRipgrep(platform, dist) {
  const name = `@vscode/ripgrep-${platform}`;
  const { version } = JSON.parse(readFileSync(join(modules, '@vscode/ripgrep/package.json'), 'utf8'));
  // npm installs another platform's package only by force.
  const from = existsSync(join(modules, name))
    ? join(modules, name)
    : obtainPackage(name, version, ['--force']);
  const program = platform.startsWith('win32') ? 'rg.exe' : 'rg';
  const to = join(dist, 'ripgrep', platform, program);
  cpSync(join(from, 'bin', program), to);
  chmodSync(to, 0o755);
}

/** The build names each of koffi's libraries by its content. */
function addKoffi(platform, dist) {
  const wanted = readFileSync(join(modules, 'koffi/build/koffi', platform.replace('-', '_'), 'koffi.node'));
  const built = join(checkout, 'dist');
  const name = readdirSync(built).find(
    (name) => name.endsWith('.node') && readFileSync(join(built, name)).equals(wanted),
  );
  cpSync(join(built, name), join(dist, name));
}

/** Copies the programs and libraries of a target, or else of this machine, into the package's `dist`. */
export function addNativeFiles(dist, target) {
  const platform = target ? TARGETS[target] : `${process.platform}-${process.arch}`;
  if (!platform) throw new Error(`Unknown target ${target}. Use one of ${Object.keys(TARGETS).join(', ')}.`);
  const isWindows = platform.startsWith('win32');
  if (process.platform === 'win32' && !isWindows)
    throw new Error(`Windows cannot mark ripgrep as executable. Package ${target} on Linux or macOS.`);
  addRipgrep(platform, dist);
  if (isWindows) addKoffi(platform, dist);
}
