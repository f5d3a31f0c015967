// Effects made from a tool's arguments. Each is `other` if an argument that it needs is missing.
import type { NativeEffect } from '../../contracts/native';
import { asString, asStrings } from '../../json/values';
import { effectFrom, NOT_UNDERSTOOD } from './fields';

/** On Windows, an agent that has one shell tool runs PowerShell in it, whatever the tool is called. */
export function commandEffect(
  command: unknown,
  folder?: unknown,
  isPowerShell = process.platform === 'win32',
): NativeEffect {
  return effectFrom(command, (text) => ({
    kind: 'command',
    command: text,
    folder: asString(folder) || undefined,
    isPowerShell,
  }));
}

/** Takes one path or a list. */
export function readEffect(named: unknown): NativeEffect {
  const paths = asStrings([named].flat());
  return paths.length > 0 ? { kind: 'read', paths } : NOT_UNDERSTOOD;
}

/** Takes a list of files, folders and globs. */
export function readManyEffect(named: unknown): NativeEffect {
  const effect = readEffect(named);
  return effect.kind === 'read' ? { ...effect, expands: true } : effect;
}

export function searchEffect(path: unknown, glob?: unknown): NativeEffect {
  return { kind: 'search', path: asString(path) || '.', readsLines: true, glob: asString(glob) };
}

export function listEffect(path: unknown): NativeEffect {
  return { kind: 'search', path: asString(path) || '.', readsLines: false };
}

/** Without `content`, the file changes in a way that cannot be worked out. */
export function writeEffect(file: unknown, content?: unknown): NativeEffect {
  return effectFrom(file, (path) => ({
    kind: 'edit',
    files: [typeof content === 'string' ? { path, content } : { path }],
  }));
}

/** With no old text, the new text is the whole of a new file. */
export function replaceEffect(file: unknown, old: unknown, fresh: unknown, all?: unknown): NativeEffect {
  if (!old || typeof old !== 'string' || typeof fresh !== 'string') return writeEffect(file, fresh);
  const replacements = [{ old, new: fresh, all: all === true }];
  return effectFrom(file, (path) => ({ kind: 'edit', files: [{ path, replacements }] }));
}

/** Takes one URL or search, or a list. */
export function fetchEffect(targets: unknown): NativeEffect {
  const target = asStrings([targets].flat()).join(' ');
  return target ? { kind: 'fetch', target } : NOT_UNDERSTOOD;
}
