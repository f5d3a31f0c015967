import { isInside } from '../fs/paths';
import { assessmentOf } from '../approvals/call-facts';
import { pathsIn } from '../approvals/argument-files';
import { namedFiles } from '../approvals/named-files';
import { recordedPath } from '../changes/path-names';
import { scopeOfCommand, type Scope } from '../changes/scope';
import type { Action, Tool } from '../contracts/tool';
import { isFolder } from '../fs/missing';
import type { CallRequest } from './call';

/** A helper's call with more strings than this has the whole workspace compared. */
const MOST_ARGUMENTS = 200;

export interface FileUses {
  readonly scope: Scope;
  /** The files whose content the agent gets to see. */
  readonly reads: readonly string[];
  /** The files that it means to edit. */
  readonly edits: readonly string[];
}

/** Which files a call may read and change, as far as its action tells. */
export function fileUsesOf(
  tool: Tool,
  action: Action,
  { args, session }: CallRequest,
  folders: readonly string[],
): FileUses {
  if (action.shell) {
    const assessment = assessmentOf(action, action.shell, folders);
    const reads = assessment.reads.flatMap(({ realPath, contents, recursive }) =>
      contents && !recursive ? realPath : [],
    );
    const edits = assessment.writes.map(({ realPath }) => realPath);
    return { scope: scopeOfCommand(action.shell, assessment), reads, edits };
  }
  if (action.paths) {
    const all = action.paths.map(({ path }) => path);
    const edits = action.paths.flatMap(({ path, access }) => (access === 'write' ? path : []));
    // An edit that does not apply is turned into a read, and another agent's change is the usual cause.
    const isFailedEdit = action.readOnly && tool.definition.annotations?.destructiveHint === true;
    if (action.readOnly)
      return { scope: { kind: 'reads' }, reads: isFailedEdit ? [] : all, edits: isFailedEdit ? all : [] };
    if (action.storesChanges)
      return { scope: { kind: 'own', paths: edits, irreversible: [] }, reads: [], edits };
    // An edit may replace or delete a link, and leave its target alone.
    const links = action.paths.flatMap(({ named, access }) =>
      named && access === 'write' ? recordedPath(named) : [],
    );
    const paths = [...new Set([...edits, ...links])];
    return { scope: { kind: 'named', paths, irreversible: [] }, reads: [], edits };
  }
  if (tool.group === 'jobs') return { scope: { kind: 'reads' }, reads: [], edits: [] };

  // Words such as "hello" may name a file too, but a read pays for no look at the disk to find out.
  const bases = [...new Set([session.folder, ...folders])];
  const texts = pathsIn(args, bases).filter((text) => !action.readOnly || /[./\\]/.test(text));
  const paths = namedFiles(action.readOnly ? texts.slice(0, MOST_ARGUMENTS) : texts, bases)
    .map(({ path }) => path)
    .filter((path) => folders.some((folder) => isInside(folder, path)));
  if (action.readOnly) return { scope: { kind: 'reads' }, reads: paths, edits: [] };
  const irreversible = [`Whatever ${tool.name} did besides changing files of the workspace.`];
  const scope: Scope =
    paths.length > MOST_ARGUMENTS || paths.some(isFolder)
      ? {
          kind: 'tree',
          paths: paths.filter((path) => !folders.includes(path)),
          text: '',
          isConfined: false,
          irreversible,
        }
      : { kind: 'guessed', paths, irreversible };
  return { scope, reads: [], edits: paths };
}
