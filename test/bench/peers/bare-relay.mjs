// The floor for any host: it parses and rewrites each message, and decides and records nothing. Before a
// call of `act` it appends to a file and syncs that, as a host that keeps its attempts must.
//   node bare-relay.mjs SOCKET COMMAND ARGS...   the host's side of the socket
//   node bare-relay.mjs SOCKET                   the agent's side
import { spawn } from 'node:child_process';
import { fdatasync, openSync, writeSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { createInterface } from 'node:readline';

const [address, command, ...args] = process.argv.slice(2);

function serve(socket) {
  const helper = spawn(command, args, { stdio: ['pipe', 'pipe', 'ignore'] });
  const attempts = openSync(`${address}.attempts`, 'a');
  createInterface(helper.stdout).on('line', (line) => socket.write(`${JSON.stringify(JSON.parse(line))}\n`));
  createInterface(socket).on('line', (received) => {
    const message = JSON.parse(received);
    const line = `${JSON.stringify(message)}\n`;
    if (message.params?.name !== 'act') return helper.stdin.write(line);
    writeSync(attempts, line);
    fdatasync(attempts, () => helper.stdin.write(line));
  });
}

if (command) createServer(serve).listen(address);
else process.stdin.pipe(connect(address)).pipe(process.stdout);
