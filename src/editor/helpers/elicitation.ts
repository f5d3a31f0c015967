import type { ElicitResult } from '@modelcontextprotocol/client';
import * as vscode from 'vscode';
import { askText, choose, chooseMany } from '../choose';
import { warn } from '../notices';
import { askUntil } from '../passing-notice';
import { fieldsOf, type FormField, type FieldValue } from './form-fields';

/** Undefined if the user backed out. An answer with no value skips an optional field. */
type Answer = { value?: FieldValue } | undefined;

async function askValue(field: FormField, title: string): Promise<Answer> {
  const read = (text: string) => (field.kind === 'number' ? Number(text.trim() || NaN) : text);
  const skips = (text: string) => text === '' && !field.required;
  const prompt = `${field.description ?? field.title}${field.required ? '' : ' (optional)'}`;
  const validateInput = (text: string) => (skips(text) ? undefined : field.faultOf(read(text)));
  const box = { title, prompt, value: field.initial?.toString(), validateInput };
  const text = await askText(box);
  if (text === undefined) return undefined;
  return skips(text) ? {} : { value: read(text) };
}

async function askField(field: FormField, title: string): Promise<Answer> {
  let placeholder = field.description ?? field.title;
  if (field.kind === 'one') {
    const options = field.options.map(({ label, value }) => ({
      label,
      description: value === field.initial ? 'default' : undefined,
      value: { value },
    }));
    const skip = field.required ? [] : [{ label: 'Skip', icon: 'debug-step-over', value: {} }];
    return choose<Answer>({ title, placeholder }, [...options, ...skip]);
  }
  if (field.kind !== 'many') return askValue(field, title);

  let value = Array.isArray(field.initial) ? field.initial : [];
  for (;;) {
    const options = field.options.map((option) => {
      const text = String(option.value);
      return { label: option.label, value: text, picked: value.includes(text) };
    });
    const chosen = await chooseMany({ title, placeholder }, options);
    if (!chosen) return undefined;
    if (chosen.length === 0 && !field.required) return {};
    const fault = field.faultOf(chosen);
    if (!fault) return { value: chosen };
    [placeholder, value] = [fault, chosen];
  }
}

async function fillIn(helper: string, fields: FormField[], signal: AbortSignal): Promise<ElicitResult> {
  const content: Record<string, FieldValue> = {};
  for (const [index, field] of fields.entries()) {
    const answer = await askField(field, `${helper}: ${field.title} (${index + 1}/${fields.length})`);
    if (answer && signal.aborted)
      warn(`The helper “${helper}” no longer waits, so your answer was not sent.`);
    if (!answer || signal.aborted) return { action: 'cancel' };
    if (answer.value !== undefined) content[field.name] = answer.value;
  }
  return { action: 'accept', content };
}

export async function openUrl(url: string): Promise<void> {
  if (!/^https?:$/.test(new URL(url).protocol))
    throw new Error('Only an http or https address can be opened.');
  // A Uri would re-encode the query, which breaks a signed address. VS Code passes a string on as it is.
  await vscode.env.openExternal(url as unknown as vscode.Uri);
}

/** A notification comes first, so that a helper's question never takes the keyboard. */
export async function elicit(
  helper: string,
  params: Record<string, unknown>,
  signal: AbortSignal,
): Promise<ElicitResult> {
  const url = params.mode === 'url' ? new URL(String(params.url)).href : undefined;
  const fields = url ? [] : fieldsOf(params.requestedSchema);
  const accept = url ? 'Open' : fields.length > 0 ? 'Answer' : 'Accept';
  const asks = url ? `asks you to open ${url}:` : 'asks:';
  const text = `The helper “${helper}” ${asks} ${String(params.message)}`;
  const button = await askUntil(signal, text, accept, 'Decline');
  if (button !== accept) return { action: button ? 'decline' : 'cancel' };
  if (!url) return fillIn(helper, fields, signal);
  await openUrl(url);
  return { action: 'accept' };
}
