#!/usr/bin/env node
import { parseArgs } from 'node:util';
import { orNothing } from '../errors/caught';
import { connect } from './connect/connect';

/** Undefined for anything but a well-formed `connect`: the full program prints help and usage errors. */
function connectOptions([command, ...args]: string[]) {
  const options = { workspace: { type: 'string' }, helper: { type: 'string' } } as const;
  return command === 'connect' ? orNothing(() => parseArgs({ args, options }).values) : undefined;
}

// Every agent waits for `connect` to start, so only the other commands load the rest.
const options = connectOptions(process.argv.slice(2));
const running = options ? connect(options) : import('./program').then(({ main }) => main(process.argv));

running.catch((error: Error) => {
  process.stderr.write(`callkeeper: ${error.message}\n`, () => process.exit(1));
});
