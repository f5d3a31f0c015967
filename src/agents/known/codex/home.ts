import { homedir } from 'node:os';
import { join } from 'node:path';

export const codexHome = (env = process.env) => env.CODEX_HOME || join(homedir(), '.codex');
