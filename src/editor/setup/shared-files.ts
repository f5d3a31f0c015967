import * as vscode from 'vscode';
import type { SharedFile } from '../../agents/setup/shared-files';
import { choose } from '../choose';

/** The files that the user agrees to change. Undefined if they cancel. */
export async function askAboutShared(title: string, files: SharedFile[] = []): Promise<string[] | undefined> {
  const agreed: string[] = [];
  for (const { file, servers } of files) {
    const [name, list] = [vscode.workspace.asRelativePath(file), servers.join(', ')];
    const answer = await choose({ title, placeholder: `Your team may share ${name}. Change it?` }, [
      {
        value: false,
        icon: 'close',
        label: `Leave ${name} as it is`,
        detail: `The agent also runs its own ${list}.`,
      },
      {
        value: true,
        icon: 'edit',
        label: `Change ${name}`,
        detail: `Switches off ${list} for everyone who uses this file.`,
      },
    ]);
    if (answer === undefined) return undefined;
    if (answer) agreed.push(file);
  }
  return agreed;
}
