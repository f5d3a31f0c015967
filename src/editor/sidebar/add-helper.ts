import * as vscode from 'vscode';
import type { ImportedHelper } from '../../agents/import/place';
import { applyImport, type ImportPlan } from '../../agents/import/plan';
import { parseSnippet } from '../../agents/import/snippet';
import type { Scope } from '../../config/live-config';
import { helperSchema } from '../../config/schema/helper';
import type { Host } from '../../host';
import { askText, choose } from '../choose';
import { confirmModal, inform, withProgress } from '../notices';
import { counted, lined } from '../pages/wording';
import { plainBlock } from '../plain-text';
import { describeStderr } from './helper-rows';

const title = 'Add Helper';

async function askScope({ paths }: Host): Promise<Scope | undefined> {
  if (paths.folders.length === 0) return 'user';
  return choose<Scope>({ title, placeholder: 'Where should it be available?' }, [
    {
      value: 'workspace',
      icon: 'root-folder',
      label: 'This workspace',
      description: '.vscode/callkeeper.json',
    },
    { value: 'user', icon: 'account', label: 'Every workspace', description: 'your user config' },
  ]);
}

/** A command or a URL has no name of its own, so the user may change the one that is made up for it. */
async function planTyped(host: Host, scope: Scope, text: string): Promise<ImportPlan | undefined> {
  const plan = parseSnippet(text, host, { scope });
  if (/^\s*["{]/.test(text) && text.includes(':')) return plan;
  const planNamed = (name: string) => parseSnippet(text, host, { scope, name: name.trim() });
  const prompt = 'Its name. Agents see its tools as name__tool.';
  const name = await askText({ title, prompt, value: plan.helpers[0]?.name }, planNamed);
  return name?.trim() ? planNamed(name) : undefined;
}

async function tryOut(host: Host, { name, helper }: ImportedHelper) {
  const { status, tools } = await host.helpers.probe(name, helperSchema.parse(helper));
  const { state } = status;
  if (state.kind === 'needs_auth')
    return { works: true, report: `${name} answers, and needs you to sign in.` };
  if (state.kind === 'disabled')
    return { works: false, report: `${name} is switched off, so it was not tested.` };
  if (!('cause' in state))
    return { works: true, report: `${name} works, and has ${counted(tools.length, 'tool')}.` };
  return { works: false, report: lined(`${name}: ${state.cause}`, state.fix, describeStderr(state.stderr)) };
}

/** Tests a plan's helpers, and saves them if they work or the user insists. Nothing is left of one that is not saved. */
async function testAndSave(host: Host, plan: ImportPlan, canEdit: boolean): Promise<'edit' | undefined> {
  const { helpers, secrets } = host;
  const tokens = plan.helpers.flatMap((helper) => Object.entries(helper.secrets));
  let earlier = await Promise.all(tokens.map(async ([name]) => [name, await secrets.get(name)] as const));
  try {
    for (const [name, value] of tokens) await secrets.set(name, value);
    const names = plan.helpers.map(({ name }) => name).join(', ');
    const results = await withProgress(`Testing ${names}`, () =>
      Promise.all(plan.helpers.map((helper) => tryOut(host, helper))),
    );
    const reports = results.map(({ report }) => report);
    const allWork = results.every(({ works }) => works);
    if (!allWork) {
      const buttons = canEdit ? ['Edit', 'Save Anyway'] : ['Save Anyway'];
      const detail = plainBlock(reports.join('\n\n'));
      const answer = await confirmModal('The test failed, so nothing was saved.', detail, ...buttons);
      if (answer !== 'Save Anyway') return answer === 'Edit' ? 'edit' : undefined;
    }
    await applyImport(plan, host);
    earlier = [];
    // A running helper still has its old token.
    for (const { name, isUpdate } of plan.helpers)
      if (isUpdate) await helpers.restart(name).catch(() => undefined);
    // The test run caches no catalog, so a new helper's row would have no tools until an agent came.
    for (const { name, state } of helpers.status())
      if (state.kind === 'stopped' && plan.helpers.some((added) => added.name === name))
        void helpers.start(name);
    const done = plan.helpers.every(({ isUpdate }) => isUpdate) ? 'Updated' : 'Added';
    inform([allWork ? `${done}. ${reports.join(' ')}` : `${done} ${names}.`, ...plan.notes].join(' '));
    return undefined;
  } finally {
    for (const [name, value] of earlier)
      await (value === undefined ? secrets.delete(name) : secrets.set(name, value));
  }
}

async function addTyped(host: Host, scope: Scope, value?: string): Promise<void> {
  const prompt = 'The command that starts it, its URL, or its JSON. It is tested before it is saved.';
  const placeHolder = 'npx -y some-mcp-server, or https://example.com/mcp';
  const parse = (input: string) => parseSnippet(input, host, { scope });
  const text = await askText({ title, prompt, placeHolder, value }, parse);
  const plan = text?.trim() ? await planTyped(host, scope, text) : undefined;
  if (plan && (await testAndSave(host, plan, true)) === 'edit') await addTyped(host, scope, text);
}

/** Testing a helper runs it, and the user has not seen what the clipboard holds, so it is shown first. */
async function addPasted(host: Host, scope: Scope): Promise<void> {
  const plan = parseSnippet(await vscode.env.clipboard.readText(), host, { scope });
  const shown = plan.helpers.map(({ name, helper }) => `${name}: ${JSON.stringify(helper)}`);
  const detail = plainBlock([...shown, ...plan.notes].join('\n\n'), Infinity);
  if (await confirmModal('Start this to test it?', detail, 'Test and Add'))
    await testAndSave(host, plan, false);
}

export async function addHelper(host: Host): Promise<void> {
  const add = await choose({ title, placeholder: 'A helper is an MCP server' }, [
    { value: addTyped, icon: 'terminal', label: 'Enter a command or URL' },
    {
      value: addPasted,
      icon: 'clippy',
      label: 'Paste from the clipboard',
      description: 'JSON or TOML from a README',
    },
  ]);
  const scope = add && (await askScope(host));
  await host.secrets.load();
  if (add && scope) await add(host, scope);
}
