import type { ServerFormat } from '../../import/server-format';

const FILE_NAME = /\/claude_desktop_config\.json$/;

export const servers: ServerFormat = { fileName: FILE_NAME, userFileName: FILE_NAME };
