import { build } from 'esbuild';
import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { basename } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { editorBundles } from './scripts/editor-bundles.mjs';

const entries = {
  extension: 'src/editor/cached-start.ts',
  // `connect` starts for every agent, so cli.js holds only that and loads program.js for the rest.
  cli: 'src/cli/main.ts',
  program: 'src/cli/program.ts',
  warden: 'src/processes/warden/main.ts',
  spans: 'src/records/spans.ts',
  'schema-worker': 'src/patterns/schema-worker.ts',
};

const SDK = '@modelcontextprotocol';
/** No start needs these, and the SDK is as large as all the rest. The editor and the CLI share them. */
const libraries = {
  lockfile: ['proper-lockfile'],
  'mcp-server': [`${SDK}/server`, `${SDK}/server/stdio`],
  'mcp-client': [`${SDK}/client`],
};

/** Turns `import('./program')`, or an import of such a library, into a load of its own bundle. */
const separateBundles = {
  name: 'separate-bundles',
  setup(bundler) {
    bundler.onResolve({ filter: /\/(program|spans)$/ }, ({ kind, path }) =>
      kind === 'dynamic-import' ? { path: `./${basename(path)}.js`, external: true } : undefined,
    );
    bundler.onResolve({ filter: /^[@\w]/ }, ({ path }) => {
      const name = Object.keys(libraries).find((name) => libraries[name].includes(path));
      return name && { path: `./${name}.js`, external: true };
    });
  },
};

/** Each file that imports `vscode` would copy its hundreds of members. Inherited ones are not copied. */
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

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));

const common = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  minify: !process.argv.includes('--readable'),
  // jsonc-parser's CommonJS build cannot be bundled.
  mainFields: ['module', 'main'],
  // ripgrep finds its binary through import.meta.url, which a bundle loses.
  external: ['vscode', '@vscode/ripgrep'],
  supported: { 'dynamic-import': false },
  define: { 'process.env.CALLKEEPER_VERSION': JSON.stringify(version) },
  logLevel: 'warning',
  write: false,
};

async function bundle(name, input) {
  const banner = name === 'cli' ? { js: '#!/usr/bin/env node' } : {};
  const { outputFiles } = await build({ ...common, ...input, banner, outfile: `dist/${name}.js` });
  return { name: `${name}.js`, text: outputFiles[0].text };
}

const builds = await Promise.all([
  editorBundles({ ...common, plugins: [separateBundles, oneVscode] }),
  ...Object.entries(entries).map(([name, entry]) =>
    bundle(name, { entryPoints: [entry], plugins: [separateBundles] }),
  ),
  ...Object.entries(libraries).map(([name, parts]) => {
    const contents = parts.map((part) => `export * from '${part}';`).join('');
    return bundle(name, { stdin: { contents, resolveDir: '.' } });
  }),
]);
const files = builds.flat();

mkdirSync('dist', { recursive: true });
// A running host may load a bundle at any moment, so none is ever half written.
for (const { name, text } of files) {
  writeFileAtomic.sync(`dist/${name}`, text, { mode: name === 'cli.js' ? 0o755 : 0o644, fsync: false });
}
for (const old of readdirSync('dist')) {
  if (old.endsWith('.js') && !files.some(({ name }) => name === old)) rmSync(`dist/${old}`, { force: true });
}
