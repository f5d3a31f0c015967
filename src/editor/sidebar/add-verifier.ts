import { isTable } from '../../config/jsonc';
import type { Verifier } from '../../config/schema/verify';
import type { Host } from '../../host';
import type { CallRecord } from '../../records/record';
import { askText, choose, type Option } from '../choose';
import { showConfigFile } from '../config/open-config';
import { type Buttons, inform, commandAction } from '../notices';
import { canReconcile } from '../pages/verdict';
import { argumentsOf } from './run-tool';
import { scopeFor } from './switches';

const LAYERS: Option<'outcome' | 'effect'>[] = [
  {
    value: 'outcome',
    label: 'That the call achieved its aim',
    detail: 'The outcome. When it passes, the call is healthy.',
  },
  {
    value: 'effect',
    label: 'That its change happened',
    detail: 'The effect. It tells whether a retry is safe when a reply is lost.',
  },
];

const KINDS = [
  { value: 'file', icon: 'file', label: 'A file exists' },
  { value: 'command', icon: 'terminal', label: 'A command succeeds' },
  { value: 'url', icon: 'globe', label: 'An address answers' },
  { value: 'tool', icon: 'eye', label: 'A read-only tool returns something' },
] as const;

function checkUrl(text: string): void {
  if (!/^https?:\/\/[^/?#$]+([/?#]|$)/i.test(text))
    throw new Error('Start with http:// or https:// and a host of your own: a value may not choose it.');
}

function chooseReadOnlyTool(title: string, { catalog }: Host): Promise<string | undefined> {
  const options = catalog
    .all()
    .filter(({ name, definition }) => definition.annotations?.readOnlyHint && catalog.find(name))
    .map(({ name }) => ({ value: name, label: name }));
  return choose({ title, placeholder: 'Which tool?', empty: 'No read-only tool is switched on.' }, options);
}

async function askVerifier(host: Host, record: CallRecord, title: string): Promise<Verifier | undefined> {
  const variables = Object.keys(isTable(record.arguments) ? record.arguments : {})
    .filter((name) => /^\w+$/.test(name))
    .map((name) => `\${args.${name}}`);
  const hint = `You can use ${[...variables.slice(0, 6), '${result.text}'].join(', ')}.`;
  const ask = async (question: string, value = '', check?: (text: string) => unknown) =>
    (await askText({ title, prompt: `${question} ${hint}`, value }, check))?.trim();

  async function withContains<Base extends Verifier>(verifier: Base, place: string) {
    const contains = await ask(`Text that ${place} must contain. Leave it empty for none.`);
    return contains === undefined ? undefined : { ...verifier, ...(contains && { contains }) };
  }

  switch (await choose({ title, placeholder: 'How?' }, KINDS)) {
    case undefined:
      return undefined;
    case 'file': {
      const likely = variables.find((variable) => /path|file|dest|out/i.test(variable));
      const file = await ask('The file that must exist.', likely);
      return file ? withContains({ file }, 'the file') : undefined;
    }
    case 'command': {
      const command = await ask('The command that must exit with 0.');
      return command ? withContains({ command }, 'its output') : undefined;
    }
    case 'url': {
      const url = await ask('The address that must answer a GET with 2xx.', '', checkUrl);
      return url ? withContains({ url }, 'the response') : undefined;
    }
    case 'tool': {
      const tool = await chooseReadOnlyTool(title, host);
      const args = tool && (await ask('Its arguments, as JSON.', '{}', argumentsOf));
      return tool && args ? withContains({ tool, arguments: argumentsOf(args) }, 'its result') : undefined;
    }
  }
}

/** Asks how calls of a record's tool should be checked, and writes that into the config. */
export async function addVerifier(host: Host, record: CallRecord): Promise<void> {
  const { name, helper, call_id } = record;
  // An unknown tool's name is whatever an agent sent, and a * in it would match others.
  if (!host.catalog.all().some((tool) => tool.name === name))
    throw new Error(`There is no tool ${name} now.`);
  const title = `Add Verifier for ${name}`;
  const placeholder = `What should it show, for every call of ${name}?`;
  const layer = await choose({ title, placeholder }, LAYERS);
  const verifier = layer && (await askVerifier(host, record, title));
  if (!layer || !verifier) return;

  const { config } = host;
  const scope = scopeFor(host, helper);
  const entries = config.written(scope).settings.verify ?? [];
  const index = entries.findLastIndex(({ tool }) => tool === name);
  const entry = entries[index];
  // The last entry to set a field wins, so an earlier verifier is outranked and not lost.
  if (entry && !entry[layer]) await config.edit(scope, ['verify', index, layer], verifier);
  else await config.edit(scope, ['verify', -1], { tool: name, [layer]: verifier });

  const buttons: Buttons = { 'Open Config': () => showConfigFile(config, scope) };
  if (canReconcile(record)) buttons['Reconcile This Call'] = commandAction('callkeeper.reconcile', call_id);
  inform(`Calls of ${name} are checked from now on.`, buttons);
}
