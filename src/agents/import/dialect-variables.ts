import { valueAt } from '../../config/jsonc';
import { isPathVariable } from '../../config/variables';
import type { AgentId } from '../known';

/** A server that would not work here as it does in its agent, and so stays there. */
export class NotPortable extends Error {}

export interface Translation {
  /** Undefined reads every syntax that a Callkeeper config does. */
  agent: AgentId | undefined;
  inputs: unknown;
  /** The reference that stands for an input which the user must still give. */
  askFor: (id: string) => string;
}

const SHELL_STYLE = /^[A-Za-z_]\w*(:-.*)?$/s;
const ENV_STYLE = /^env:[A-Za-z_]\w*$/;

/** Rewrites a value in Callkeeper's syntax. What its agent would pass on literally stays literal. */
export function translateVariables(text: string, translation: Translation): string {
  const braced = translation.agent === 'gemini' ? text.replace(/\$([A-Za-z_]\w*)/g, '$${$1}') : text;
  return braced.replace(/\$\{(?:([^{}]*)\})?/g, (whole, name?: string) => {
    return (name === undefined ? undefined : translate(name, translation)) ?? `$${whole}`;
  });
}

function translate(name: string, translation: Translation): string | undefined {
  const keptIf = (same: boolean) => (same ? `\${${name}}` : undefined);
  switch (translation.agent) {
    case 'claude-desktop':
    case 'codex':
      return undefined;
    case 'claude-code':
      return /^CLAUDE_PROJECT_DIR(:-|$)/.test(name) ? '${workspaceFolder}' : keptIf(SHELL_STYLE.test(name));
    case 'gemini':
      return keptIf(SHELL_STYLE.test(name));
    case 'cline':
      return keptIf(ENV_STYLE.test(name));
    case 'cursor':
      return keptIf(ENV_STYLE.test(name) || isPathVariable(name));
    case 'vscode':
      return fromEditor(name, translation) ?? keptIf(ENV_STYLE.test(name) || isPathVariable(name));
    default:
      return fromEditor(name, translation) ?? `\${${name}}`;
  }
}

function fromEditor(name: string, { inputs, askFor }: Translation): string | undefined {
  if (name === 'workspaceRoot' || name === 'cwd') return '${workspaceFolder}';
  if (/^(config:|command:|workspaceFolder:|execPath$|file$|fileDirname$|relativeFile$)/.test(name)) {
    throw new NotPortable(`only VS Code can fill in \${${name}}`);
  }
  if (!name.startsWith('input:')) return undefined;
  const id = name.slice('input:'.length);
  const input: unknown = [inputs].flat().find((candidate) => valueAt(candidate, ['id']) === id);
  if (valueAt(input, ['type']) === 'command')
    throw new NotPortable(`its input "${id}" runs a VS Code command`);
  const fallback = valueAt(input, ['default']);
  const isPlain = typeof fallback === 'string' && fallback !== '' && !valueAt(input, ['password']);
  return isPlain ? translateVariables(fallback, { agent: 'vscode', inputs: [], askFor }) : askFor(id);
}
