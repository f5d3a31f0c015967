import * as vscode from 'vscode';
import { isCommandLine, parseSnippet } from '../../agents/import/snippet';
import type { Scope } from '../../config/live-config';
import type { Host } from '../../host';
import { askStep, type StepAnswer } from '../ask-step';
import { choose } from '../choose';
import { confirmModal } from '../notices';
import { plainBlock } from '../plain-text';
import { testAndSave } from './test-and-save';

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

/** What was typed, until a helper is saved. It may hold a token, so it is kept only in memory. */
export interface Draft {
  text?: string;
  name?: string;
}

async function askCommand(host: Host, scope: Scope, draft: Draft): Promise<StepAnswer> {
  const answer = await askStep({
    title,
    prompt: 'The command that starts it, its URL, or its JSON. It is tested before it is saved.',
    placeholder: 'npx -y some-mcp-server, or https://example.com/mcp',
    value: draft.text,
    check: (text) => parseSnippet(text, host, { scope }),
  });
  draft.text = answer.text;
  return answer;
}

/** A command or a URL has no name of its own, so the user may change the one that is made up for it. */
async function askName(host: Host, scope: Scope, draft: Draft, text: string): Promise<StepAnswer> {
  const madeUp = parseSnippet(text, host, { scope }).helpers[0]?.name;
  const answer = await askStep({
    title,
    prompt: 'Its name. Agents see its tools as name__tool.',
    value: draft.name || madeUp,
    check: (name) => parseSnippet(text, host, { scope, name: name.trim() }),
  });
  draft.name = answer.text === madeUp ? undefined : answer.text;
  return answer;
}

async function addTyped(host: Host, scope: Scope, draft: Draft): Promise<'back' | undefined> {
  for (;;) {
    const { move, text } = await askCommand(host, scope, draft);
    if (move !== 'next') return move === 'back' ? move : undefined;
    const named = isCommandLine(text) ? await askName(host, scope, draft, text) : undefined;
    if (named?.move === 'cancel') return undefined;
    if (named?.move === 'back') continue;
    const outcome = await testAndSave(
      host,
      parseSnippet(text, host, { scope, name: named?.text.trim() }),
      true,
    );
    if (outcome === 'saved') draft.text = draft.name = undefined;
    if (outcome !== 'edit') return undefined;
  }
}

/** Testing a helper runs it, and the user has not seen what the clipboard holds, so it is shown first. */
async function addPasted(host: Host, scope: Scope): Promise<undefined> {
  const plan = parseSnippet(await vscode.env.clipboard.readText(), host, { scope });
  const shown = plan.helpers.map(({ name, helper }) => `${name}: ${JSON.stringify(helper)}`);
  const detail = plainBlock([...shown, ...plan.notes].join('\n\n'), Infinity);
  if (await confirmModal('Start this to test it?', detail, 'Test and Add'))
    await testAndSave(host, plan, false);
}

export async function addHelper(host: Host, draft: Draft): Promise<void> {
  const add = await choose<typeof addTyped>({ title, placeholder: 'A helper is an MCP server' }, [
    {
      value: addTyped,
      icon: 'terminal',
      label: 'Enter a command or URL',
      description: draft.text && 'what you typed is kept',
    },
    {
      value: addPasted,
      icon: 'clippy',
      label: 'Paste from the clipboard',
      description: 'JSON or TOML from a README',
    },
  ]);
  const scope = add && (await askScope(host));
  await host.secrets.load();
  if (add && scope && (await add(host, scope, draft)) === 'back') await addHelper(host, draft);
}
