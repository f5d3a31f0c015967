import { homedir } from 'node:os';
import { join } from 'node:path';

export const copilotHome = (env = process.env) => env.COPILOT_HOME || join(homedir(), '.copilot');
