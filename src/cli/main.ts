#!/usr/bin/env node
import { parseArgs } from 'node:util';
import { orNothing } from '../errors/caught';
import type { JudgeAlone } from './hook/hook';

/** Undefined for anything but a well-formed `connect`: the full program prints help and usage errors. */
function connectOptions([command, ...args]: string[]) {
  const options = { workspace: { type: 'string' }, helper: { type: 'string' } } as const;
  return command === 'connect' ? orNothing(() => parseArgs({ args, options }).values) : undefined;
}

const judgeAlone: JudgeAlone = async (...call) => (await import('./program')).judgeAlone(...call);

/** Agents wait for `connect` and `hook` to start, so each has a bundle of its own. */
async function run(args: string[]): Promise<void> {
  const hook = args[0] === 'hook' && (await import('./hook/quick-hook')).quickHook(args.slice(1), judgeAlone);
  if (hook) return hook;
  const options = connectOptions(args);
  if (options) return (await import('./connect/connect')).connect(options);
  return (await import('./program')).main(process.argv);
}

run(process.argv.slice(2)).catch((error: Error) => {
  process.stderr.write(`callkeeper: ${error.message}\n`, () => process.exit(1));
});
