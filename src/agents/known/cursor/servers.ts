import { existsSync } from 'node:fs';
import type { Table } from '../../../config/jsonc';
import { isFolder } from '../../../fs/missing';
import type { ServerFormat } from '../../import/server-format';
import { basicVariable } from '../vscode/servers';

export const servers: ServerFormat = {
  fileName: /\/\.cursor\/[^/]+$/,
  normalize: splitCommand,
  variable: basicVariable,
};

/** Cursor takes a whole command line as `command`, and its install links write one. */
function splitCommand(server: Table): Table {
  const { command, args = [] } = server;
  if (typeof command !== 'string' || !Array.isArray(args) || existsSync(command)) return server;
  const words = command.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  const [program, ...rest] = words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
  if (program === undefined || rest.length === 0) return server;
  const mayBePathWithSpaces =
    program === words[0] && /[\\/]/.test(program) && (!existsSync(program) || isFolder(program));
  return mayBePathWithSpaces
    ? server
    : { ...server, command: program, args: [...rest, ...(args as unknown[])] };
}
