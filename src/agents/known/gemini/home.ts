import { homedir } from 'node:os';
import { join } from 'node:path';

export const geminiHome = (env = process.env) => join(env.GEMINI_CLI_HOME || homedir(), '.gemini');
