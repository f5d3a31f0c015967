import { isTable, tableAt } from '../../../config/jsonc';
import { hasAnyKey, without, type ServerFormat } from '../../import/server-format';
import { envName } from '../../import/variables';

const FILE_NAME = /\/cline_mcp_settings\.json$/;

export const servers: ServerFormat = {
  fileName: FILE_NAME,
  userFileName: FILE_NAME,
  recognizes: (server) => hasAnyKey(server, 'autoApprove', 'transportType') || isTable(server.transport),
  // `cline mcp add` nests the launch under `transport`. Its `oauth` is a saved sign-in, and no setting.
  normalize: (server) => ({
    ...without(server, 'transport', 'oauth', 'oauthClient', 'metadata'),
    ...tableAt(server, ['transport']),
    oauth: server.oauthClient,
  }),
  variable: ({ syntax, body }) => (syntax === '${NAME}' && envName(body) ? `\${${body}}` : undefined),
  remoteTransport: (written) => written ?? 'sse',
  timeoutUnit: 'seconds',
};
