// Splits the extension so that activation compiles only the code that it runs.
import { build, transform } from 'esbuild';
import { readFile } from 'node:fs/promises';
import { basename, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const START = 'src/extension.ts';

/**
 * Modules that a start imports but does not use. Each is loaded when one of its exports is first read,
 * as with `import defer`, which Node lacks. So the code that activation runs must import them by name,
 * and not read them at its top level.
 */
const DEFERRED = [
  'approvals/card',
  'approvals/command-prefix',
  'approvals/explain',
  'approvals/pins',
  'approvals/policy',
  'calls/foreground',
  'calls/verification',
  'config/config-edit',
  'config/pending',
  'config/schema/verify',
  'config/variables',
  'editor/approvals/question-pick',
  'editor/helpers/elicitation',
  'editor/pages/call-page',
  'editor/pages/session-page',
  'editor/sidebar/switches',
  'gateway/agent-session',
  'gateway/line-stream',
  'health/evidence',
  'health/template',
  'helpers/catalog',
  'helpers/channel',
  'helpers/fault',
  'helpers/helper',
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
  'records/capping',
  'records/journal/segment-writer',
  'records/keys/backup',
  'records/token-shapes',
  'tools/files/tools',
  'tools/job-tools',
  'tools/shell/adopt',
  'tools/shell/tool',
].map((name) => `src/${name}.ts`);

/** The start's own `require`. It also asks once for each path, since VS Code makes every request slow. */
const DEFERRING_REQUIRE = `require = ((load, known) => {
  function deferred(file) {
    let exports;
    return new Proxy({}, {
      get(_, name) {
        if (!module.loaded) throw new Error(name + ' is read at the top level. Take ' + file + ' out of DEFERRED.');
        return (exports ??= load(file))[name];
      },
    });
  }
  return (path) => (known[path] ??= path.startsWith('defer:') ? deferred(path.slice('defer:'.length)) : load(path));
})(require, Object.create(null));`;

const nameOf = (source) => `editor-${source.slice('src/'.length, -'.ts'.length).replaceAll('/', '-')}`;

/** The modules that load with the start, and those that are loaded later by name. */
async function survey(options) {
  const { inputs } = (await build({ ...options, entryPoints: [START], packages: 'external', metafile: true }))
    .metafile;
  const [eager, later] = [new Set([START]), new Set()];
  for (const source of eager) {
    for (const { path, kind, external } of inputs[source].imports) {
      if (!external && kind !== 'dynamic-import') (DEFERRED.includes(path) ? later : eager).add(path);
    }
  }
  const unused = DEFERRED.filter((path) => !later.has(path));
  if (unused.length > 0) console.warn(`No start imports ${unused.join(', ')}. Take it out of DEFERRED.`);
  for (const source of eager) {
    if (inputs[source].imports.some(({ path }) => path === 'zod'))
      console.warn(`${source} slows every start by loading all of zod. Use zod/mini there, or defer it.`);
  }
  for (const { path, kind, external } of Object.values(inputs).flatMap(({ imports }) => imports)) {
    if (!external && kind === 'dynamic-import') later.add(path);
  }
  return { eager, later };
}

function laterEntries({ eager, later }) {
  const sourceOf = (path) => relative('.', path).replaceAll('\\', '/');
  return {
    name: 'later-entries',
    setup(bundler) {
      bundler.onResolve({ filter: /^entry:/ }, ({ path }) => ({
        path: path.slice('entry:'.length),
        namespace: 'entry',
      }));
      // esbuild groups modules by the entries that reach them. As all reach the start, it stays whole.
      bundler.onLoad({ filter: /./, namespace: 'entry' }, ({ path }) => ({
        contents: `import './${START}'; export * from './${path}';`,
        resolveDir: '.',
      }));
      bundler.onResolve({ filter: /^\./, namespace: 'file' }, ({ path, kind, importer, resolveDir }) => {
        const target = sourceOf(resolve(resolveDir, `${path}.ts`));
        if (!later.has(target)) return undefined;
        const file = `./${nameOf(target)}.js`;
        if (kind === 'dynamic-import') return { path: file, external: true };
        const isDeferred = eager.has(sourceOf(importer)) && !eager.has(target);
        return isDeferred ? { path: `defer:${file}`, external: true } : undefined;
      });
    },
  };
}

/** Full zod would keep all of the core that it shares with zod/mini in the start, so it gets a copy. */
const ownCoreForFullZod = {
  name: 'own-core-for-full-zod',
  setup(bundler) {
    const copyOf = (path) => ({ path, namespace: 'full-zod', sideEffects: false });
    bundler.onResolve({ filter: /^zod$/ }, () => copyOf(fileURLToPath(import.meta.resolve('zod'))));
    bundler.onResolve({ filter: /./, namespace: 'full-zod' }, ({ path, importer }) =>
      copyOf(resolve(importer, '..', path)),
    );
    bundler.onLoad({ filter: /./, namespace: 'full-zod' }, async ({ path }) => ({
      contents: await readFile(path),
    }));
  },
};

/** jsonc-parser fills tables of indentation as it loads, for a formatter that we do not use. */
const noFormatterTables = {
  name: 'no-formatter-tables',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/string-intern$/ }, ({ path, resolveDir }) => ({
      path: resolve(resolveDir, `${path}.js`),
      sideEffects: false,
    }));
  },
};

/** `editor.js` and the `editor-*.js` that it loads, each with its name and text. */
export async function editorBundles(options) {
  const modules = await survey({ ...options, outdir: 'dist' });
  const { outputFiles, metafile } = await build({
    ...options,
    entryPoints: [START, ...modules.later].map((source) => ({ in: `entry:${source}`, out: nameOf(source) })),
    plugins: [...options.plugins, laterEntries(modules), ownCoreForFullZod, noFormatterTables],
    // esbuild splits only ES modules, and the VS Code that we support loads only CommonJS.
    format: 'esm',
    splitting: true,
    supported: {},
    outdir: 'dist',
    chunkNames: 'editor-[hash]',
    metafile: true,
  });
  const start = basename(
    Object.keys(metafile.outputs).find((file) => START in metafile.outputs[file].inputs),
  );
  if (process.env.META)
    (await import('fs')).writeFileSync(process.env.META, JSON.stringify({ metafile, start }));
  const { platform, target, format, minify, supported } = options;
  const renamed = (text) => text.replaceAll(start, 'editor.js');
  return Promise.all(
    outputFiles.map(async ({ path, text }) => {
      const banner = basename(path) === start ? `'use strict';${DEFERRING_REQUIRE}` : `'use strict';`;
      const { code } = await transform(text, { platform, target, format, minify, supported, banner });
      return { name: renamed(basename(path)), text: renamed(code) };
    }),
  );
}
