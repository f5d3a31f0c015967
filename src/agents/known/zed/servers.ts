import { isTable } from '../../../config/jsonc';
import { NotPortable, without, type ServerFormat } from '../../import/server-format';

export const servers: ServerFormat = {
  fileName: /\/\.?zed\/settings\.json$/i,
  sections: () => [['context_servers']],
  normalize(server) {
    const { command, url, settings } = server;
    if (!command && !url && settings) throw new NotPortable('a Zed extension starts it');
    const rest = without(server, 'source', 'settings', 'remote');
    if (!isTable(command)) return rest;
    // Earlier releases nest the launch under `command`.
    const { path, ...launch } = command;
    return { ...rest, ...launch, command: path };
  },
  remoteTransport: (written) => written ?? 'http',
  timeoutUnit: 'seconds',
};
