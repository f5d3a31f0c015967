import { isTable, parseJsonc } from '../../config/jsonc';
import type { Verifier } from '../../config/schema/verify';
import type { Host } from '../../host';
import type { CallRecord } from '../../records/record';
import { askText, choose, type Option } from '../choose';
import { showConfigFile } from '../config/open-config';
import { type Buttons, inform, commandAction } from '../notices';
import { canReconcile } from '../pages/verdict';
import { plainLine } from '../plain-text';
import { scopeFor } from './switches';
import type { Catalog } from '../../gateway/catalog';

/** The questions for one call's verifier. */
class VerifierPrompts {
  readonly title: string;
  /** The call's arguments that a verifier can name. */
  private readonly names: string[];

  constructor(
    private readonly catalog: Catalog,
    record: CallRecord,
  ) {
    this.title = plainLine(`Add Verifier for ${record.name}`);
    this.names = Object.keys(isTable(record.arguments) ? record.arguments : {}).filter((name) =>
      /^\w+$/.test(name),
    );
  }

  async file(): Promise<Verifier | undefined> {
    const file = await this.ask('The file that must exist.', this.suggest(/path|file|dest|out/i));
    return file ? this.withContains({ file }, 'the file') : undefined;
  }

  async url(): Promise<Verifier | undefined> {
    const url = await this.ask('The address that must answer a GET with 2xx.', '', (text) => {
      if (!/^https?:\/\/[^/?#$]+([/?#]|$)/i.test(text))
        throw new Error('Start with http:// or https:// and a host of your own: a value may not choose it.');
    });
    return url ? this.withContains({ url }, 'the response') : undefined;
  }

  async command(): Promise<Verifier | undefined> {
    const command = await this.ask('The command that must exit with 0.', '');
    return command ? this.withContains({ command }, 'its output') : undefined;
  }

  async tool(): Promise<Verifier | undefined> {
    const options = this.catalog
      .all()
      .filter(({ name, definition }) => definition.annotations?.readOnlyHint && this.catalog.find(name))
      .map(({ name }) => ({ value: name, label: name }));
    const prompt = {
      title: this.title,
      placeholder: 'Which tool?',
      empty: 'No read-only tool is switched on.',
    };
    const tool = await choose(prompt, options);
    const parse = (text: string) => parseJsonc('The arguments', text).value;
    const args = tool && (await this.ask('Its arguments, as JSON.', '{}', parse));
    return tool && args ? this.withContains({ tool, arguments: parse(args) }, 'its result') : undefined;
  }

  private async withContains<Kind extends Verifier>(
    verifier: Kind,
    place: string,
  ): Promise<Kind | undefined> {
    const contains = await this.ask(`Text that ${place} must contain. Leave it empty for none.`, '');
    return contains === undefined ? undefined : { ...verifier, ...(contains && { contains }) };
  }

  private suggest(pattern: RegExp): string {
    const name = this.names.find((each) => pattern.test(each));
    return name === undefined ? '' : `\${args.${name}}`;
  }

  private async ask(question: string, value: string, check?: (text: string) => unknown) {
    const usable = [...this.names.slice(0, 6).map((name) => `\${args.${name}}`), '${result.text}'];
    const prompt = `${question} You can use ${usable.join(', ')}.`;
    return (await askText({ title: this.title, prompt, value }, check))?.trim();
  }
}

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

const KINDS: Option<'file' | 'command' | 'url' | 'tool'>[] = [
  { value: 'file', icon: 'file', label: 'A file exists' },
  { value: 'command', icon: 'terminal', label: 'A command succeeds' },
  { value: 'url', icon: 'globe', label: 'An address answers' },
  { value: 'tool', icon: 'eye', label: 'A read-only tool returns something' },
];

/** Asks how calls of a record's tool should be checked, and writes that into the config. */
export async function addVerifier(host: Host, record: CallRecord): Promise<void> {
  const { name, helper, call_id } = record;
  // An unknown tool's name is whatever an agent sent, and a * in it would match others.
  if (!host.catalog.all().some((tool) => tool.name === name))
    throw new Error(`There is no tool ${name} now.`);
  const prompts = new VerifierPrompts(host.catalog, record);
  const { title } = prompts;
  const layer = await choose(
    { title, placeholder: `What should it show, for every call of ${name}?` },
    LAYERS,
  );
  const kind = layer && (await choose({ title, placeholder: 'How?' }, KINDS));
  const verifier = kind && (await prompts[kind]());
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
