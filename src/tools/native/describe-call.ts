import { basename, dirname } from 'node:path';
import { resolveLinks } from '../../fs/real-path';
import { isOnForeignShare } from '../../fs/shares';
import { assessCommand } from '../../bash/assess';
import { nameMatcher } from '../../bash/expansion/globs';
import { quoteWords } from '../../bash/words';
import type { NativeCall, NativeEffect } from '../../contracts/native';
import type { Action, Tool, TouchedPath } from '../../contracts/tool';
import { stringifyJson } from '../../json/exact-number';
import { absolutePath } from '../../patterns/path-glob';
import type { Boundaries } from '../files/boundaries';
import { commandIdentity } from '../shell/tool';
import { previewsOf } from './edit-preview';

/** Where an agent makes a call. */
export interface NativeContext {
  readonly folder: string;
  readonly workspaceFolders: readonly string[];
  readonly environment: Readonly<Record<string, string>>;
  readonly boundaries: Boundaries;
  readonly editableFileBytes: number;
}

export type DescribedAction = Omit<Action, 'run'>;

/** The built-in tool whose rules and grants cover each kind of call. */
export const COUNTERPARTS: Partial<Record<NativeEffect['kind'], Pick<Tool, 'name' | 'group'>>> = {
  command: { name: 'shell', group: 'shell' },
  read: { name: 'view', group: 'files' },
  search: { name: 'view', group: 'files' },
  edit: { name: 'text_editor', group: 'files' },
};

/** All of a native tool but its `prepare`. */
export function describeTool(
  tool: string,
  kind: NativeEffect['kind'],
  alias?: string,
): Omit<Tool, 'prepare'> {
  return {
    ...(COUNTERPARTS[kind] ?? { name: tool, group: 'helper' }),
    helper: null,
    native: true,
    nativeKind: kind,
    alias,
    definition: { name: tool, inputSchema: { type: 'object' } },
    promotion: kind === 'command' ? undefined : 'never',
    // The agent could free the disk, if it were not stopped for want of room for the record.
    worksOnFullDisk: true,
  };
}

/** A call's target, with no look at the disk. */
export function targetOf({ effect, arguments: args }: NativeCall): string {
  switch (effect.kind) {
    case 'command':
      return effect.command;
    case 'read':
      return effect.paths.join(', ');
    case 'search':
      return effect.path;
    case 'edit':
      return effect.files.map(({ path }) => path).join(', ');
    case 'fetch':
      return effect.target;
    case 'other':
      return stringifyJson(args);
  }
}

/** What an agent's own call would do, in the terms in which a built-in tool's call is judged. */
export async function describeAction(call: NativeCall, context: NativeContext): Promise<DescribedAction> {
  const { effect, tool: label } = call;
  const target = targetOf(call);
  const touch = (names: readonly string[], access: TouchedPath['access']) =>
    Promise.all(names.map((name) => touched(name, access, context)));
  switch (effect.kind) {
    case 'command':
      return describeCommand(effect, context);
    case 'read': {
      const named = await touch(effect.paths, 'read');
      const below = effect.expands
        ? await Promise.all(effect.paths.map((glob) => expanded(glob, context)))
        : [];
      return { target, label, readOnly: true, paths: [...named, ...below] };
    }
    case 'search': {
      const folder = await touched(effect.path, 'read', context);
      const searches = effect.readsLines ? { names: namesMatching(effect.glob) } : undefined;
      return { target, label, readOnly: true, paths: [{ ...folder, searches }] };
    }
    case 'edit': {
      const names = effect.files.map(({ path }) => path);
      const paths = await touch(names, 'write');
      const expectedEdits = await previewsOf(effect.files, paths, context.editableFileBytes);
      const preview = expectedEdits?.length === 1 ? expectedEdits[0] : undefined;
      return { target, label, readOnly: false, paths, preview, expectedEdits };
    }
    default:
      return { target, label, readOnly: effect.kind === 'fetch' };
  }
}

async function describeCommand(
  { command: target, folder: named = '.', isPowerShell }: Extract<NativeEffect, { kind: 'command' }>,
  { folder: current, workspaceFolders, environment }: NativeContext,
): Promise<DescribedAction> {
  const folder = await realPath(absolutePath(current, named));
  // As Bash would start it, so that its words are never read as Bash's own.
  const command = isPowerShell ? quoteWords(['pwsh', '-Command', target]) : target;
  const assessment = assessCommand(command, { folder, workspaceFolders, env: environment });
  const exclusive = commandIdentity(command, folder);
  const shell = { command, folder };
  const powerShell = isPowerShell ? target : undefined;
  const readOnly = assessment.risk === 'reads';
  return { target, label: target, readOnly, shell, assessment, powerShell, environment, exclusive };
}

/** The agent will fail on a path that cannot be followed, so its spelling is enough to judge. */
const realPath = async (named: string) =>
  isOnForeignShare(named) ? named : resolveLinks(named).catch(() => named);

async function touched(name: string, access: TouchedPath['access'], { folder, boundaries }: NativeContext) {
  const named = absolutePath(folder, name);
  const path = await realPath(named);
  const { place } = await boundaries.judge({ path, named }, access, false);
  return { path, named, access, place } satisfies TouchedPath;
}

/** A glob or a folder, as a search of the deepest folder that it names in full. */
async function expanded(glob: string, context: NativeContext): Promise<TouchedPath> {
  const wildAt = glob.search(/[*?[{]/);
  const folder = wildAt < 0 ? glob : dirname(`${glob.slice(0, wildAt)}x`);
  const names = wildAt < 0 ? undefined : namesMatching(glob);
  return { ...(await touched(folder, 'read', context)), searches: { names } };
}

/** A glob that is not understood may match any name. */
function namesMatching(glob: string | undefined): ((name: string) => boolean) | undefined {
  if (!glob) return undefined;
  return (/[{!,\s]/.test(glob) ? undefined : nameMatcher(basename(glob))) ?? (() => true);
}
