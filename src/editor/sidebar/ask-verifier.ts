import type { Verifier } from '../../config/schema/verify';
import { checkPlaceholders, placeholdersOf } from '../../health/placeholders';
import type { TemplateValues } from '../../health/template';
import type { Host } from '../../host';
import { askText, choose } from '../choose';
import { argumentsOf } from './run-tool';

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

/** `values` are those of the call that the verifier is modelled on. */
export async function askVerifier(
  host: Host,
  values: TemplateValues,
  title: string,
): Promise<Verifier | undefined> {
  const variables = placeholdersOf(values);
  const hint = variables.length > 0 ? ` You can use ${variables.slice(0, 8).join(', ')}.` : '';
  async function ask(question: string, value = '', check?: (text: string) => unknown) {
    function checkAll(text: string): void {
      checkPlaceholders(text, values);
      check?.(text);
    }
    return (await askText({ title, prompt: question + hint, value }, checkAll))?.trim();
  }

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
