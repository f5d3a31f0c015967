#!/usr/bin/env node
import { parseArgs } from 'node:util';
import { HOOK_DIALECTS } from '../agents/hooks/dialects';
import { orNothing } from '../errors/caught';
import { hook, type JudgeAlone } from './hook/hook';

/** Undefined for anything but a well-formed `connect`: the full program prints help and usage errors. */
function connectOptions([command, ...args]: string[]) {
  const options = { workspace: { type: 'string' }, helper: { type: 'string' } } as const;
  return command === 'connect' ? orNothing(() => parseArgs({ args, options }).values) : undefined;
}

/** Agents wait for `connect` and `hook` to start, so only the other commands load the rest. */
function run(args: string[]): Promise<void> {
  const [command, agent = '', eventName] = args;
  const dialect = Object.entries(HOOK_DIALECTS).find(([id]) => id === agent)?.[1];
  if (command === 'hook' && dialect && !eventName?.startsWith('-')) {
    const judgeAlone: JudgeAlone = async (...call) => (await import('./program')).judgeAlone(...call);
    return hook(agent, dialect, judgeAlone, eventName);
  }
  const options = connectOptions(args);
  if (options) return import('./connect/connect').then(({ connect }) => connect(options));
  return import('./program').then(({ main }) => main(process.argv));
}

run(process.argv.slice(2)).catch((error: Error) => {
  process.stderr.write(`callkeeper: ${error.message}\n`, () => process.exit(1));
});
