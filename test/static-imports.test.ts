import { build } from 'esbuild';
import { expect, test } from 'vitest';

const SLOW_TO_EVALUATE = /^(@modelcontextprotocol|@opentelemetry|undici)\b/;

test.each(['src/extension.ts', 'src/cli/program.ts'])(
  '%s reaches the packages that are slow to evaluate only through import()',
  async (entry) => {
    const options = { bundle: true, platform: 'node', packages: 'external', write: false, metafile: true };
    const { metafile } = await build({ entryPoints: [entry], ...options });
    const evaluated = new Set([entry]);
    const slow = [];
    for (const file of evaluated) {
      for (const { path, kind } of metafile.inputs[file]?.imports ?? []) {
        if (kind === 'dynamic-import') continue;
        if (SLOW_TO_EVALUATE.test(path)) slow.push(`${file} imports ${path}`);
        evaluated.add(path);
      }
    }
    expect(evaluated).toContain('src/host.ts');
    expect(slow).toEqual([]);
  },
);
