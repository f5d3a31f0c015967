import { quoteWords } from '../bash/words';
import { isSameJson } from '../json/canonical';
import { tableAt, valueAt } from './jsonc';
import type { Settings } from './schema/config';

/** Something that a config starts or reaches. Its texts come from the file. */
export interface Program {
  /** Completes "…: LINE", as `The helper "docs" starts` does. */
  readonly owner: string;
  /** The command line with its variables, or the address. */
  readonly line: string;
}

const wordsOf = (value: unknown) => [value ?? []].flat().map(String);

function programOf(subject: string, entry: unknown): Program[] {
  const [command, url, cwd] = ['command', 'url', 'cwd'].map((key) => valueAt(entry, [key]));
  if (command === undefined)
    return typeof url === 'string' ? [{ owner: `${subject} reaches`, line: url }] : [];
  // A variable such as NODE_OPTIONS can change what a program runs.
  const variables = Object.keys(tableAt(entry, ['env'])).map((name) => `${name}=…`);
  const program = typeof command === 'string' ? command : quoteWords(wordsOf(command));
  const line = [...variables, program, quoteWords(wordsOf(valueAt(entry, ['args'])))].join(' ').trim();
  return [{ owner: `${subject} starts`, line: typeof cwd === 'string' ? `${line} (in ${cwd})` : line }];
}

/** What the helpers and verifiers that are new or changed since `accepted` would start or reach. */
export function newPrograms(written: Settings, accepted: Settings): Program[] {
  const helpers = Object.entries(written.mcpServers ?? {})
    .filter(([name, entry]) => !isSameJson(entry, valueAt(accepted, ['mcpServers', name])))
    .flatMap(([name, entry]) =>
      programOf(`The helper ${JSON.stringify(name)}${entry.disabled ? ', once switched on,' : ''}`, entry),
    );
  const verifiers = (written.verify ?? [])
    .filter((entry) => !accepted.verify?.some((known) => isSameJson(known, entry)))
    .flatMap(({ tool, effect, outcome }) =>
      [effect, outcome].flatMap((verifier) => programOf(`A verifier of ${tool}`, verifier)),
    );
  return [...helpers, ...verifiers];
}
