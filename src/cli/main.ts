#!/usr/bin/env node
import { connect } from './connect/connect';
import { connectOptions } from './connect/options';

// Every agent waits for `connect` to start, so only the other commands load the rest.
const options = connectOptions(process.argv.slice(2));
const running = options ? connect(options) : import('./program').then(({ main }) => main(process.argv));

running.catch((error: Error) => {
  process.stderr.write(`callkeeper: ${error.message}\n`, () => process.exit(1));
});
