// Splits the extension so that activation compiles only the code that it runs.
import { build, transform } from 'esbuild';
import { readFile } from 'node:fs/promises';
import { basename, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const START = 'src/extension.ts';

/**
 * Modules that a start imports but does not use, by bundle. A bundle is loaded when one of its exports
 * is first read, as with `import defer`, which Node lacks. So a module of the start must import these
 * by name, and must not read them at its top level.
 */
const DEFERRED = {
  approvals: ['approvals/card', 'approvals/pins', 'approvals/policy'],
  calls: [
    'calls/admission',
    'calls/execution',
    'calls/foreground',
    'calls/operations',
    'calls/reconciliation/recheck',
    'calls/verification',
    'health/template',
    'tools/shell/adopt',
  ],
  config: ['config/config-edit', 'config/pending', 'config/variables'],
  elicitation: ['editor/helpers/elicitation'],
  evidence: ['health/evidence'],
  helpers: [
    'helpers/catalog/catalog',
    'helpers/lifecycle/channel',
    'helpers/catalog/pending-tool',
    'helpers/client/fault',
    'helpers/helper',
  ],
  pages: ['editor/pages/call-page', 'editor/pages/session-page'],
  picks: ['editor/approvals/question-pick', 'editor/sidebar/switches'],
  processes: [
    'processes/launch',
    'processes/log/reader',
    'processes/log/search',
    'processes/log/writer',
    'processes/login-environment',
    'processes/owned-process',
    'processes/process-table',
    'processes/retention',
    'processes/stderr-report',
    'processes/warden/wardens',
  ],
  records: ['json/capping', 'records/journal/segment-writer', 'records/keys/backup', 'secrets/token-shapes'],
  sessions: ['gateway/agent-session', 'gateway/socket/line-stream'],
  tools: ['tools/files/tools', 'tools/job-tools', 'tools/shell/tool'],
  verifiers: ['config/schema/verify'],
};

/** The start's own `require`. It also asks once for each path, since VS Code makes every request slow. */
const DEFERRING_REQUIRE = `require = ((load, known) => {
  function deferred(file, part) {
    let exports;
    return new Proxy({}, {
      get(_, name) {
        if (!module.loaded) throw new Error(name + ' is read at a top level. Take ' + part + ' out of DEFERRED.');
        return (exports ??= load(file)[part])[name];
      },
    });
  }
  return (path) => (known[path] ??= path.includes('#') ? deferred(...path.split('#')) : load(path));
})(require, Object.create(null));`;

const bundleOf = new Map(
  Object.entries(DEFERRED).flatMap(([name, parts]) =>
    parts.map((part) => [`src/${part}.ts`, `editor-${name}`]),
  ),
);
const ownBundle = (source) => `editor-${source.slice('src/'.length, -'.ts'.length).replaceAll('/', '-')}`;

/** The modules that load with the start, those that it defers, and the targets of `import()`. */
async function survey(options) {
  const { metafile } = await build({
    ...options,
    entryPoints: [START],
    packages: 'external',
    metafile: true,
  });
  const [eager, deferred, dynamic] = [new Set([START]), new Set(), new Set()];
  for (const source of eager) {
    for (const { path, kind, external } of metafile.inputs[source].imports) {
      if (path === 'zod')
        console.warn(`${source} slows every start with all of zod. Use zod/mini, or defer it.`);
      if (!external && kind !== 'dynamic-import') (bundleOf.has(path) ? deferred : eager).add(path);
    }
  }
  for (const { path, kind, external } of Object.values(metafile.inputs).flatMap(({ imports }) => imports)) {
    if (!external && kind === 'dynamic-import') dynamic.add(path);
  }
  for (const source of bundleOf.keys()) {
    if (!deferred.has(source)) console.warn(`No start imports ${source}. Take it out of DEFERRED.`);
  }
  return { eager, deferred, dynamic };
}

/** The source of each entry point, by name. */
function entriesOf({ deferred, dynamic }) {
  const entries = new Map([START, ...dynamic].map((path) => [ownBundle(path), `export * from './${path}';`]));
  for (const path of deferred) {
    const name = bundleOf.get(path);
    entries.set(name, `${entries.get(name) ?? ''}export * as '${path}' from './${path}';`);
  }
  return entries;
}

function laterBundles({ eager, deferred, dynamic }, entries) {
  const sourceOf = (path) => relative('.', path).replaceAll('\\', '/');
  return {
    name: 'later-bundles',
    setup(bundler) {
      bundler.onResolve({ filter: /^editor-/ }, ({ path }) => ({ path, namespace: 'entry' }));
      // esbuild groups modules by the entries that reach them. As all reach the start, it stays whole.
      bundler.onLoad({ filter: /./, namespace: 'entry' }, ({ path }) => ({
        contents: `import './${START}';${entries.get(path)}`,
        resolveDir: '.',
      }));
      bundler.onResolve({ filter: /^\./, namespace: 'file' }, ({ path, kind, importer, resolveDir }) => {
        const target = sourceOf(resolve(resolveDir, `${path}.ts`));
        if (kind === 'dynamic-import' && dynamic.has(target))
          return { path: `./${ownBundle(target)}.js`, external: true };
        if (deferred.has(target) && eager.has(sourceOf(importer)))
          return { path: `./${bundleOf.get(target)}.js#${target}`, external: true };
        return undefined;
      });
    },
  };
}

const leanLibraries = {
  name: 'lean-libraries',
  setup(bundler) {
    // Full zod would keep all of the core that it shares with zod/mini in the start, so it gets a copy.
    const copyOf = (path) => ({ path, namespace: 'full-zod', sideEffects: false });
    bundler.onResolve({ filter: /^zod$/ }, () => copyOf(fileURLToPath(import.meta.resolve('zod'))));
    bundler.onResolve({ filter: /./, namespace: 'full-zod' }, ({ path, importer }) =>
      copyOf(resolve(importer, '..', path)),
    );
    bundler.onLoad({ filter: /./, namespace: 'full-zod' }, async ({ path }) => ({
      contents: await readFile(path),
    }));
    // jsonc-parser fills these tables as it loads, for a formatter that we do not use.
    bundler.onResolve({ filter: /^\.\/string-intern$/ }, ({ path, resolveDir }) => ({
      path: resolve(resolveDir, `${path}.js`),
      sideEffects: false,
    }));
  },
};

/** `editor.js`, which is the start, and the `editor-*.js` around it. Each has a name and a text. */
export async function editorBundles(options) {
  const modules = await survey(options);
  const entries = entriesOf(modules);
  const { outputFiles, metafile } = await build({
    ...options,
    entryPoints: [...entries.keys()],
    plugins: [...options.plugins, laterBundles(modules, entries), leanLibraries],
    // esbuild splits only ES modules, and VS Code loads CommonJS, so each piece is converted below.
    format: 'esm',
    splitting: true,
    supported: {},
    outdir: 'dist',
    chunkNames: 'editor-[hash]',
    metafile: true,
  });
  const { outputs } = metafile;
  const start = basename(Object.keys(outputs).find((file) => START in outputs[file].inputs));
  const renamed = (text) => text.replaceAll(start, 'editor.js');
  const { platform, target, format, minify, supported } = options;
  return Promise.all(
    outputFiles.map(async ({ path, text }) => {
      const banner = `'use strict';${basename(path) === start ? DEFERRING_REQUIRE : ''}`;
      const { code } = await transform(text, { platform, target, format, minify, supported, banner });
      return { name: renamed(basename(path)), text: renamed(code) };
    }),
  );
}
