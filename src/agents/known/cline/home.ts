import { homedir } from 'node:os';
import { join } from 'node:path';

export const clineHome = () => process.env.CLINE_DIR || join(homedir(), '.cline');
