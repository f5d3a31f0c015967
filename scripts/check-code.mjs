// `tsc && eslint .` in one pass. Most of what either costs is working out the types, so they share a program.
// `npm run lint` gives V8 a larger nursery and less to optimize, which saves a fifth more.
import { ESLint } from 'eslint';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { checkout } from './programs.mjs';

// An import would have Node search all of the compiler's text for its exports.
const ts = createRequire(import.meta.url)('typescript');

function report(diagnostics) {
  if (diagnostics.length === 0) return;
  console.error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost({})));
  process.exit(1);
}

const { fileNames, options, errors } = ts.getParsedCommandLineOfConfigFile(
  join(checkout, 'tsconfig.json'),
  {},
  { ...ts.sys, onUnRecoverableConfigFileDiagnostic: (diagnostic) => report([diagnostic]) },
);
const program = ts.createProgram(fileNames, options);
report([...errors, ...ts.getPreEmitDiagnostics(program)]);

const parserOptions = { projectService: false, programs: [program] };
const eslint = new ESLint({
  cwd: checkout,
  overrideConfig: { files: ['src/**/*.ts'], languageOptions: { parserOptions } },
});
const results = await eslint.lintFiles('.');
process.stdout.write(await (await eslint.loadFormatter()).format(results));
if (results.some(({ errorCount }) => errorCount > 0)) process.exitCode = 1;
