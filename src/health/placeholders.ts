import { valueAt } from '../config/jsonc';
import type { Verifier } from '../config/schema/verify';
import { placeholdersIn, type TemplateValues } from './template';

/** Throws, naming the placeholders that a recorded call has no value for. */
export function checkPlaceholders(template: Verifier | string, values: TemplateValues): void {
  const isEmpty = (path: string) => (valueAt(values, path.split('.')) ?? null) === null;
  const [missing] = placeholdersIn(template).filter(isEmpty);
  // Any other name in braces is left as it is, and in a command it would be an empty shell variable.
  const [, misspelt] = /\$\{((?!args\.|result\.)[a-z]+\.[^}]*)\}/i.exec(JSON.stringify(template)) ?? [];
  const wrong = missing ?? misspelt;
  if (wrong) throw new Error(`This call has no \${${wrong}}. It has ${placeholdersOf(values).join(', ')}.`);
}

/** The placeholders that a call has a value for, one level deep. */
export function placeholdersOf({ args, result }: TemplateValues): string[] {
  const namesIn = (root: string, value: unknown) =>
    Object.keys(typeof value === 'object' && value !== null ? value : {})
      .filter((name) => /^[\w-]+$/.test(name) && !(root === 'result' && ENVELOPE.has(name)))
      .map((name) => `\${${root}.${name}}`);
  return [...namesIn('args', args), ...namesIn('result', result)];
}

const ENVELOPE = new Set(['content', 'structuredContent', 'isError', '_meta']);
