import type { ServerFormat } from '../../import/server-format';
import { basicVariable } from '../vscode/servers';

export const servers: ServerFormat = {
  fileName: /\/\.cursor\/[^/]+$/,
  variable: basicVariable,
};
