import { realPathEvenIfMissing } from '../../fs/real-path';
import type { SourceEntry } from '../import/source';
import type { PlacedEdit } from './edit';

/** A file of the workspace in which setup would switch off servers, for everyone who uses the file. */
export interface SharedFile {
  file: string;
  servers: string[];
}

/** Holds back the edits to files that a team may share, unless the user has agreed to that very file. */
export class SharedFiles {
  /** The files that were left as they are, to ask about. */
  readonly heldBack: SharedFile[] = [];
  private readonly agreed: string[];

  constructor(agreed: readonly string[] = []) {
    this.agreed = agreed.map(realPathEvenIfMissing);
  }

  /** The edit that switches off a server of `file`, or nothing if it is held back. */
  filter(file: string, { name, scope }: SourceEntry, edit: PlacedEdit): PlacedEdit[] {
    if (scope !== 'workspace' || edit.file !== file || this.agreed.includes(realPathEvenIfMissing(file)))
      return [edit];
    const known = this.heldBack.find((other) => other.file === file);
    if (known) known.servers.push(name);
    else this.heldBack.push({ file, servers: [name] });
    return [];
  }

  notes(label: string): string[] {
    return this.heldBack.map(
      ({ file, servers }) =>
        `${file} is left as it is, since your team may share it. So ${label} also runs its own ${servers.join(', ')}.`,
    );
  }
}

export function sharedFileQuestion({ file, servers }: SharedFile): string {
  return `Switch off ${servers.join(', ')} in ${file}, for everyone who shares that file?`;
}
