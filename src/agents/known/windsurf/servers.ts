import { NotPortable, type ServerFormat } from '../../import/server-format';
import { emptyIfUnset, envName } from '../../import/variables';

const FILE_NAME = /\/(\.codeium|windsurf[\w-]*)\/mcp_config\.json$/;

export const servers: ServerFormat = {
  fileName: FILE_NAME,
  userFileName: FILE_NAME,
  variable({ syntax, body }, context) {
    if (syntax !== '${NAME}') return undefined;
    if (body.startsWith('file:')) throw new NotPortable(`only Windsurf can fill in \${${body}}`);
    const name = envName(body);
    return name && emptyIfUnset(name, context);
  },
};
