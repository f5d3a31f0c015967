import { NotPortable, without, type ServerFormat } from '../../import/server-format';

export const servers: ServerFormat = {
  fileName: /\.toml$/,
  sections: () => [['mcp_servers']],
  normalize(server) {
    const { auth } = server;
    if (typeof auth !== 'string') return server;
    if (auth !== 'oauth') throw new NotPortable(`it signs in with Codex's own "${auth}" login`);
    return without(server, 'auth');
  },
  remoteTransport: (written) => written ?? 'http',
};
