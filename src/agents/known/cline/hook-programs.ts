import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { orNothing } from '../../../errors/caught';
import { readAgentFile } from '../../agent-file';
import type { PlacedEdit } from '../../setup/edit';
import { powershellScript, shellQuoted, SKIP_HOOK, type Hook } from '../../setup/hook-command';
import { vscodeUserFolders } from '../folders';
import { clineHome } from './home';

const HEADER = '# Written by `callkeeper setup cline`, and removed by its --undo.';

/** A hook is a program named after its event. The command line runs one for each of these endings. */
const ENDINGS = process.platform === 'win32' ? ['.ps1'] : ['', '.sh', '.bash'];

export function hookProgramEdits(hooks: readonly Hook[]): PlacedEdit[] {
  const ownFolder = join(clineHome(), 'hooks');
  // The extension reads only this folder. The command line reads both, and would run a hook in each.
  const sharedFolder = join(homedir(), 'Documents', 'Cline', 'Hooks');
  // An earlier setup may have made the extension's `settings` folder, which then says nothing.
  const isSetUp = ourProgramsIn(ownFolder).length > 0;
  const hasExtension = vscodeUserFolders()
    .flatMap(
      (user) => orNothing(() => readdirSync(join(user, 'globalStorage', 'saoudrizwan.claude-dev'))) ?? [],
    )
    .some((name) => !isSetUp || name !== 'settings');
  const installed = [ownFolder, sharedFolder].flatMap(ourProgramsIn);
  const wanted = hooks.map((hook) => {
    const names = ENDINGS.map((ending) => join(hasExtension ? sharedFolder : ownFolder, hook.event + ending));
    const file = names.find((name) => installed.includes(name)) ?? names.find((name) => !existsSync(name));
    if (file) return { file, text: programOf(hook) };
    throw new Error(`${names[0]} is another hook, and leaves no name for ours. Set up without hooks.`);
  });
  const outdated = installed.filter((file) => !wanted.some((edit) => edit.file === file));
  return [...wanted, ...outdated.map((file) => ({ file, text: undefined }))];
}

function ourProgramsIn(folder: string): string[] {
  const files = (orNothing(() => readdirSync(folder)) ?? []).map((name) => join(folder, name));
  return files.filter((file) => orNothing(() => readAgentFile(file))?.includes(HEADER));
}

function programOf(hook: Hook): string {
  if (process.platform === 'win32') return `${HEADER}\r\n${powershellScript(hook)}\r\n`;
  const launcher = shellQuoted(hook.launcher);
  return `#!/bin/sh\n${HEADER}\n[ -x ${launcher} ] && exec ${launcher} ${hook.args.join(' ')}\n${SKIP_HOOK}\n`;
}
