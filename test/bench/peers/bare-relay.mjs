// The floor for any host: it parses and rewrites each message, and decides and records nothing. Before a
// call of `act` it appends to a file and syncs that, as a host that keeps its attempts must.
//   node bare-relay.mjs SOCKET PORT COMMAND ARGS...   the host's side, on a socket and over HTTP
//   node bare-relay.mjs SOCKET                        the agent's side of the socket
import { spawn } from 'node:child_process';
import { fdatasync, openSync, writeSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer } from 'node:net';
import { createInterface } from 'node:readline';

const [address, port, command, ...args] = process.argv.slice(2);

/** Starts a helper, and returns how to send it a message. */
function startHelper(onReply) {
  const helper = spawn(command, args, { stdio: ['pipe', 'pipe', 'ignore'] });
  const attempts = openSync(`${address}.attempts`, 'a');
  createInterface(helper.stdout).on('line', (line) => onReply(JSON.parse(line)));
  return (message) => {
    const line = `${JSON.stringify(message)}\n`;
    if (message.params?.name !== 'act') return helper.stdin.write(line);
    writeSync(attempts, line);
    fdatasync(attempts, () => helper.stdin.write(line));
  };
}

function serveSocket(socket) {
  const send = startHelper((reply) => socket.write(`${JSON.stringify(reply)}\n`));
  createInterface(socket).on('line', (line) => send(JSON.parse(line)));
}

/** Streamable HTTP at its least, for one client. */
function httpHandler() {
  const waiting = new Map();
  const send = startHelper((reply) => {
    waiting.get(reply.id).setHeader('content-type', 'application/json').end(JSON.stringify(reply));
    waiting.delete(reply.id);
  });
  return (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    let body = '';
    request.on('data', (chunk) => (body += chunk));
    request.on('end', () => {
      const message = JSON.parse(body);
      if (message.id === undefined) response.writeHead(202).end();
      else waiting.set(message.id, response);
      send(message);
    });
  };
}

if (command) {
  createServer(serveSocket).listen(address, () => createHttpServer(httpHandler()).listen(port, '127.0.0.1'));
} else {
  process.stdin.pipe(connect(address)).pipe(process.stdout);
}
