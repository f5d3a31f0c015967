import { once } from 'node:events';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';

/** Listens for the driver extension, which connects from each extension host as it starts. */
export function listenForDrivers(path) {
  const server = createServer().listen(path).unref();
  return {
    /** Resolves with an `evaluate` for the next extension host that starts. */
    next: async () => evaluatorOver((await once(server, 'connection'))[0]),
    close: () => server.close(),
  };
}

function evaluatorOver(socket) {
  const pending = new Map();
  let lastId = 0;
  createInterface(socket)
    .on('error', () => socket.destroy())
    .on('line', (line) => {
      const { id, value, error } = JSON.parse(line);
      const { resolve, reject } = pending.get(id);
      pending.delete(id);
      if (error) reject(new Error(error));
      else resolve(value);
    });
  socket.on('close', () => {
    for (const { promise, reject } of pending.values()) {
      // Nobody awaits a command that a test only started, and whose prompt may still be open.
      promise.catch(() => undefined);
      reject(new Error('The extension host ended.'));
    }
  });
  return (action, argument) => {
    const call = {};
    call.promise = new Promise((resolve, reject) => Object.assign(call, { resolve, reject }));
    pending.set(++lastId, call);
    socket.write(`${JSON.stringify({ id: lastId, source: String(action), argument })}\n`);
    return call.promise;
  };
}
