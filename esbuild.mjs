import { build } from 'esbuild';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { thirdPartyNotices } from './scripts/package/notices.mjs';

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));

/** The packages that extension.js and program.js share, and the expression that gives each one's exports. */
const shared = ({ sdk, undici }) => ({
  '@modelcontextprotocol/client': `${sdk}.client`,
  '@modelcontextprotocol/server': `${sdk}.server`,
  '@modelcontextprotocol/server/stdio': `${sdk}.stdio`,
  undici,
});

const LOADED_BY_EXTENSION = {
  // esbuild would copy the hundreds of members of `vscode` for each file that imports it, but skips inherited ones.
  vscode: "Object.create(require('vscode'))",
  ...shared({ sdk: "require('./sdk.js')", undici: "require('./undici.js')" }),
};

const loadedPackages = (loaded) => ({
  name: 'loaded-packages',
  setup(bundler) {
    bundler.onResolve({ filter: /^[@uv]/, namespace: 'file' }, ({ path }) =>
      path in loaded ? { path, namespace: 'loaded' } : undefined,
    );
    bundler.onResolve({ filter: /./, namespace: 'loaded' }, ({ path }) => ({ path, external: true }));
    bundler.onLoad({ filter: /./, namespace: 'loaded' }, ({ path }) => ({
      contents: `module.exports = ${loaded[path]};`,
    }));
  },
});

/** What a command imports as it runs is the bundle named by the start of its path: ./hook/… is hook.js. */
const commandBundles = {
  name: 'command-bundles',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/(connect|find-host|hook|program)\b/ }, ({ path, kind }) =>
      kind === 'dynamic-import' ? { path: `./${path.split('/')[1]}.js`, external: true } : undefined,
    );
  },
};

/**
 * To import `process`, esbuild would look at each of its members. On Windows, a look at `title` aborts Node if
 * the console has none.
 */
const globalProcess = {
  name: 'global-process',
  setup(bundler) {
    bundler.onResolve({ filter: /^(node:)?process$/ }, ({ kind }) =>
      kind === 'import-statement' ? { path: 'process', namespace: 'global' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'global' }, () => ({ contents: 'export default process;' }));
  },
};

const bundle = (name, entry, { plugins = [], ...options } = {}) =>
  build({
    entryPoints: [entry],
    outfile: `dist/${name}.js`,
    bundle: true,
    platform: 'node',
    target: 'node20',
    format: 'cjs',
    sourcemap: true,
    minify: !process.argv.includes('--readable'),
    // jsonc-parser's CommonJS build cannot be bundled.
    mainFields: ['module', 'main'],
    // ripgrep finds its binary through import.meta.url, which a bundle loses.
    external: ['vscode', '@vscode/ripgrep'],
    // koffi's builds for Windows, each named for its content.
    loader: { '.node': 'copy' },
    assetNames: 'koffi-[hash]',
    supported: { 'dynamic-import': false },
    define: { 'process.env.CALLKEEPER_VERSION': JSON.stringify(version) },
    logLevel: 'warning',
    write: false,
    metafile: true,
    plugins: [globalProcess, ...plugins],
    ...options,
  });

const builds = await Promise.all([
  bundle('extension', 'src/extension.ts', { plugins: [loadedPackages(LOADED_BY_EXTENSION)] }),
  bundle('sdk', 'src/host/sdk-bundle.ts'),
  bundle('undici', 'src/network/undici-bundle.ts'),
  bundle('cli', 'src/cli/main.ts', { plugins: [commandBundles] }),
  bundle('connect', 'src/cli/connect/connect.ts'),
  bundle('hook', 'src/cli/hook/quick-hook.ts', { plugins: [commandBundles] }),
  bundle('find-host', 'src/cli/hook/find-host.ts'),
  bundle('program', 'src/cli/program.ts', {
    inject: ['src/cli/load-bundles.ts'],
    plugins: [loadedPackages(shared({ sdk: 'loadSdk()', undici: 'loadUndici()' }))],
  }),
  bundle('uninstall', 'src/cli/uninstall/main.ts'),
  bundle('warden', 'src/processes/warden/main.ts'),
  bundle('schema-worker', 'src/patterns/schema-worker.ts'),
]);
const files = builds.flatMap(({ outputFiles }) => outputFiles);

mkdirSync('dist', { recursive: true });
// Agents and hosts start programs from dist/ at any moment, so no file is ever missing or half written.
for (const { path, text, contents } of files) {
  // Windows does not let a library be replaced while it is loaded.
  if (path.endsWith('.node') && existsSync(path)) continue;
  writeFileAtomic.sync(path, Buffer.from(contents), {
    mode: text.startsWith('#!') ? 0o755 : 0o644,
    fsync: false,
  });
}
writeFileAtomic.sync('dist/ThirdPartyNotices.txt', thirdPartyNotices(builds), { fsync: false });
for (const old of readdirSync('dist').map((name) => resolve('dist', name))) {
  if (/\.(js|map|node)$/.test(old) && !files.some(({ path }) => path === old)) rmSync(old, { force: true });
}
