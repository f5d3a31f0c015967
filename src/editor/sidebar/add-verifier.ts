import { resultFacts } from '../../calls/verification';
import {
  commandOf,
  planForRecord,
  runsCommand,
  verifiersOf,
  type Layer,
} from '../../calls/verification-plan';
import { valueAt } from '../../config/jsonc';
import type { Verifier } from '../../config/schema/verify';
import type { ToolResult } from '../../contracts/tool';
import type { TemplateValues } from '../../health/template';
import type { Host } from '../../host';
import type { CallRecord } from '../../records/record';
import { askText, choose, type Option } from '../choose';
import { showConfigFile } from '../config/open-config';
import { type Buttons, inform, commandAction, withProgress } from '../notices';
import { canReconcile } from '../pages/verdict';
import { askVerifier } from './ask-verifier';
import { scopeFor } from './switches';

const LAYERS: Option<Layer>[] = [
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

function valuesOf({ arguments: args, result }: CallRecord): TemplateValues {
  // A result that was too long is recorded as text.
  const isWhole = Array.isArray(valueAt(result, ['content']));
  return { args, result: resultFacts(isWhole ? (result as ToolResult) : { content: [] }) };
}

async function askCommand(title: string, line: string): Promise<string | undefined> {
  const prompt = 'The commands that it checks. * matches any text, and * alone every command of every agent.';
  const check = (pattern: string) => {
    if (!runsCommand(pattern, line)) throw new Error("This does not match the call's own command.");
  };
  return (await askText({ title, prompt, value: line.includes('\n') ? '' : line.trim() }, check))?.trim();
}

/** Runs the verifier once, on the recorded call. Undefined if the user gives up. */
async function tryOut(host: Host, record: CallRecord, verifier: Verifier, title: string) {
  const { receipt, lookedAt } = await withProgress('Trying the verifier', () =>
    host.tryVerifier(verifier, record.call_id, valuesOf(record)),
  );
  if (receipt.status === 'passed') return 'save';
  const finding = receipt.status === 'failed' ? 'It fails for this call' : 'It could not run';
  const caveat = record.arguments_altered ? ' The recorded arguments are masked or cut.' : '';
  const detail = lookedAt && `It looked at ${host.redactor.text(lookedAt)}.${caveat}`;
  return choose({ title, placeholder: `${finding}: ${receipt.reason}.` }, [
    { value: 'change', icon: 'edit', label: 'Change it', detail },
    { value: 'save', icon: 'save', label: 'Save it anyway' },
  ] as const);
}

/** Asks how calls like a recorded one should be checked, tries that, and writes it into the config. */
export async function addVerifier(host: Host, record: CallRecord): Promise<void> {
  const { helper, call_id, native_kind } = record;
  // Every agent's commands go by the name of our own tool.
  const name = native_kind === 'command' ? 'shell' : record.name;
  // An unknown tool's name is whatever an agent sent, and a * in it would match others.
  if (record.native ? name.includes('*') : !host.catalog.all().some((tool) => tool.name === name))
    throw new Error(`There is no tool ${name} now.`);
  const title = `Add Verifier for ${name}`;
  const line = commandOf(record);
  const command = line && (await askCommand(title, line));
  if (line && !command) return;
  const calls = command ? `“${command}”` : name;
  const layer = await choose(
    { title, placeholder: `What should it show, for every call of ${calls}?` },
    LAYERS,
  );
  if (!layer) return;
  let verifier: Verifier | undefined;
  for (let next: string | undefined = 'change'; next !== 'save';) {
    verifier = await askVerifier(host, valuesOf(record), title);
    next = verifier && (await tryOut(host, record, verifier, title));
    if (!next) return;
  }

  const { config } = host;
  const scope = scopeFor(host, helper);
  // A pattern also matches calls unlike this one, which may have verifiers of their own.
  const add = command !== undefined || verifiersOf(planForRecord(config.current, record), layer).length > 0;
  const entry = { tool: name, ...(command && { command }), ...(add && { add }), [layer]: verifier };
  await config.edit(scope, ['verify', -1], entry);

  const buttons: Buttons = { 'Open Config': () => showConfigFile(config, scope) };
  if (canReconcile(record)) buttons['Reconcile This Call'] = commandAction('callkeeper.reconcile', call_id);
  inform(`Calls of ${calls} are checked from now on.`, buttons);
}
