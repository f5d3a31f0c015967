import { build } from 'esbuild';
import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import writeFileAtomic from 'write-file-atomic';

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));

/** esbuild would copy the hundreds of members of `vscode` for each file that imports it, but skips inherited ones. */
const oneVscode = {
  name: 'one-vscode',
  setup(bundler) {
    bundler.onResolve({ filter: /^vscode$/, namespace: 'file' }, ({ path }) => ({
      path,
      namespace: 'shared',
    }));
    bundler.onLoad({ filter: /./, namespace: 'shared' }, () => ({
      contents: "module.exports = Object.create(require('vscode'));",
    }));
  },
};

const bundle = (name, entry, external = []) =>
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
    external: ['vscode', '@vscode/ripgrep', ...external],
    plugins: [oneVscode],
    supported: { 'dynamic-import': false },
    define: { 'process.env.CALLKEEPER_VERSION': JSON.stringify(version) },
    logLevel: 'warning',
    write: false,
  });

const builds = await Promise.all([
  bundle('extension', 'src/extension.ts'),
  // `connect` starts for every agent, so cli.js holds only that and loads program.js for the rest.
  bundle('cli', 'src/cli/main.ts', ['./program']),
  bundle('program', 'src/cli/program.ts'),
  bundle('warden', 'src/processes/warden/main.ts'),
  bundle('schema-worker', 'src/patterns/schema-worker.ts'),
]);
const files = builds.flatMap(({ outputFiles }) => outputFiles);

mkdirSync('dist', { recursive: true });
// Agents and hosts start programs from dist/ at any moment, so no file is ever missing or half written.
for (const { path, text } of files) {
  writeFileAtomic.sync(path, text, { mode: text.startsWith('#!') ? 0o755 : 0o644, fsync: false });
}
for (const old of readdirSync('dist').map((name) => resolve('dist', name))) {
  if (/\.(js|map)$/.test(old) && !files.some(({ path }) => path === old)) rmSync(old, { force: true });
}
