import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Host } from '../../host';
import { textOf } from '../../contracts/results';
import { listen } from '../listen';
import { inform, notify, warn } from '../notices';

export async function openWalkthrough({ extension }: vscode.ExtensionContext): Promise<void> {
  const open = () =>
    vscode.commands.executeCommand('workbench.action.openWalkthrough', `${extension.id}#start`);
  // VS Code reads walkthroughs only when one is first opened, and that time shows one of its own.
  await open();
  await sleep(500);
  await open();
}

export async function openManual({ extensionUri }: vscode.ExtensionContext): Promise<void> {
  const page = (path: string) => vscode.Uri.joinPath(extensionUri, 'manual', path);
  const start = page(existsSync(page('docs/README.md').fsPath) ? 'docs/README.md' : 'README.md');
  const hasPreview = vscode.extensions.getExtension('vscode.markdown-language-features');
  await vscode.commands.executeCommand(hasPreview ? 'markdown.showPreview' : 'vscode.open', start);
}

async function tryCommand(host: Host, command: string): Promise<void> {
  const { result, job } = await host.runTool('shell', { command });
  // A job has notifications of its own.
  if (job) return;
  const say = result.isError ? warn : inform;
  say(`An agent would now read: ${textOf(result)}`);
}

export function tryApproval(host: Host): Promise<void> {
  // `echo` alone would run unasked. A look outside the workspace asks, and still changes nothing.
  return tryCommand(host, 'echo Hello from Callkeeper && ls -d ~');
}

/** The same, for a user who is at the keyboard: the question opens by itself. */
export async function openTrialApproval(host: Host): Promise<void> {
  const answered = new AbortController();
  let isOpened = false;
  const watching = listen(host.approvals, 'change', () => {
    const question = host.approvals.waiting().find(({ request }) => request.byUser);
    if (!question && isOpened) answered.abort();
    if (!question || isOpened) return;
    isOpened = true;
    const text = 'To see how you will be asked, answer this sample question about a harmless command.';
    notify({ level: 'info', text, until: answered.signal });
    void vscode.commands.executeCommand('callkeeper.review', question.id);
  });
  await tryApproval(host).finally(() => {
    watching.dispose();
    answered.abort();
  });
}

export function tryJob(host: Host): Promise<void> {
  const seconds = Math.ceil(host.config.current.jobs.shellPromoteSeconds) + 15;
  const count =
    process.platform === 'win32'
      ? `ping -n ${seconds} 127.0.0.1`
      : `for n in $(seq ${seconds}); do echo step $n; sleep 1; done`;
  return tryCommand(host, count);
}
