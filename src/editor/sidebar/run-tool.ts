import * as vscode from 'vscode';
import type { Reply } from '../../calls/calls';
import { rerunOf } from '../../calls/rerun';
import { valueAt, parseJsonc, tableAt } from '../../config/jsonc';
import type { Host } from '../../host';
import type { CallEvent } from '../../records/events';
import type { CallRecord } from '../../records/record';
import type { Arguments, Tool } from '../../contracts/tool';
import { askText, choose } from '../choose';
import { chooseFolder } from '../file-dialogs';
import { listen } from '../listen';
import { withProgress } from '../notices';
import type { PageTab } from '../pages/page-tab';
import { plainMessage } from '../plain-text';
import { asString } from '../../json/values';
import { orNothing } from '../../errors/caught';
import { parseJson } from '../../json/parse';

const BLANKS: Record<string, unknown> = { number: 0, integer: 0, boolean: false, array: [], object: {} };

/** Makes a call as the user. Its page opens at once, and so does its question, since they just asked for it. */
async function run(host: Host, page: PageTab, call: () => Promise<Reply>): Promise<void> {
  let callId: string | undefined;
  const watching = listen(host.journal, 'event', (event: CallEvent) => {
    // A call is recorded as received before `call` returns, so the first one is ours.
    if (event.kind === 'received' && callId === undefined)
      page.show((callId = event.call_id), { preserveFocus: true });
    if (event.kind === 'awaiting_approval' && event.call_id === callId)
      void vscode.commands.executeCommand('callkeeper.review', callId);
  });
  await call().finally(() => void watching.dispose());
}

export function argumentsOf(text: string): Arguments {
  const { value } = parseJsonc('The arguments', text);
  // That parser explains mistakes and takes comments, but rounds long numbers.
  return orNothing(() => parseJson(text) as Arguments) ?? value;
}

async function askArguments({ name, definition: { inputSchema } }: Tool): Promise<Arguments | undefined> {
  const required = Array.isArray(inputSchema.required) ? inputSchema.required.map(String) : [];
  const properties = tableAt(inputSchema, ['properties']);
  const typeOf = (field: string) => asString(valueAt(properties, [field, 'type'])) ?? 'any';
  const blanks = required.map((field) => [field, BLANKS[typeOf(field)] ?? '']);
  const takes = Object.keys(properties).map(
    (field) => `${field}${required.includes(field) ? '' : '?'}: ${typeOf(field)}`,
  );
  const value = JSON.stringify(Object.fromEntries(blanks));
  const cursor = value.includes('""') ? value.indexOf('""') + 1 : value.length - 1;
  const prompt = `Its arguments, as JSON${takes.length > 0 ? `: { ${takes.join(', ')} }` : '.'}`;
  const box = { title: `Run ${name}`, prompt: plainMessage(prompt, 400), value };
  const text = await askText({ ...box, valueSelection: [cursor, cursor] }, argumentsOf);
  return text === undefined ? undefined : argumentsOf(text);
}

async function chooseTool({ helpers, catalog }: Host): Promise<Tool | undefined> {
  await withProgress("Reading the helpers' tools", () => helpers.ready());
  const options = catalog
    .all()
    .filter(({ name }) => catalog.find(name))
    .map((tool) => ({
      value: tool,
      label: tool.name,
      detail: tool.definition.description?.split('\n', 1)[0],
    }));
  const empty = 'Every tool is switched off.';
  return choose({ title: 'Run Tool', placeholder: 'Which tool?', empty }, options);
}

/** The view's own menu passes whichever row has the focus, so `named` may be no tool. */
export async function runTool(host: Host, page: PageTab, named = ''): Promise<void> {
  const tool = host.catalog.find(named) ?? (await chooseTool(host));
  const args = tool && (await askArguments(tool));
  if (tool && args) await run(host, page, () => host.runTool(tool.name, args));
}

export async function runAgain(host: Host, page: PageTab, record: CallRecord): Promise<void> {
  const { helper, read_only, native, agent } = record;
  const rerun = rerunOf(record);
  const { name } = rerun;
  const group = host.catalog.find(name)?.group;
  if (!group) throw new Error(`${name} is switched off, or no longer there.`);
  // A record of release 0.1.0 has no folder, and nor has that of a call which was refused early.
  const needsFolder = group === 'shell' || group === 'files';
  const workdir =
    rerun.workdir ?? (needsFolder ? await chooseFolder(`In which folder did ${agent} call it?`) : undefined);
  if (needsFolder && workdir === undefined) return;
  // What can change files always asks, since a rule that was written for the agent may allow it.
  const caution = native
    ? `Callkeeper runs it with your rights, outside any sandbox of ${agent}'s.`
    : helper === null && !read_only
      ? `This repeats an earlier call${group === 'files' ? `, in ${workdir}` : ''}.`
      : undefined;
  await run(host, page, () => host.runAgain({ ...rerun, workdir, caution }));
}
