import { tableAt, valueAt } from '../../../config/jsonc';
import { NotPortable, type ServerFormat } from '../../import/server-format';
import { emptyIfUnset, envName } from '../../import/variables';

const isServer = (value: unknown) => ['local', 'remote'].includes(String(valueAt(value, ['type'])));

export const servers: ServerFormat = {
  fileName: /\/opencode\.jsonc?$|\/opencode\/config\.json$/,
  recognizes: (server) => Array.isArray(server.command) || server.type === 'remote',
  // VS Code and Gemini CLI keep other things under `mcp`.
  sections: (value) => (Object.values(tableAt(value, ['mcp'])).some(isServer) ? [['mcp']] : []),
  normalize({ type, command, environment, oauth, ...rest }) {
    const [program, ...args] = [command].flat();
    return {
      // A remote server may speak either transport.
      type: type === 'remote' ? undefined : type,
      command: program,
      args,
      env: environment,
      oauth: oauth === false ? undefined : oauth,
      ...rest,
    };
  },
  variable({ syntax, body }, context) {
    if (syntax !== '{kind:NAME}') return undefined;
    const name = envName(body);
    if (name === undefined) throw new NotPortable(`only OpenCode can fill in {${body}}`);
    return emptyIfUnset(name, context);
  },
  timeoutUnit: 'milliseconds',
};
