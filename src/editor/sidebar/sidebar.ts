import * as vscode from 'vscode';
import type { Host } from '../../host';
import type { History } from '../../records/history';
import { openPages } from '../pages/pages';
import { dateAndTime } from '../pages/times';
import { counted } from '../pages/wording';
import { Previews } from '../previews';
import { AttentionView } from './attention-view';
import { CallsView } from './calls-view';
import { registerSidebarCommands } from './commands';
import { HelpersView } from './helpers-view';
import { showJobsView } from './jobs-view';

interface SidebarOptions {
  context: vscode.ExtensionContext;
  host: Host;
  history: History;
}

const AFTER_ACTIVATION_MS = 500;

/** The first number or date to be formatted loads locale data. Neither activation nor a row should wait for it. */
function loadLocale(): vscode.Disposable {
  const timer = setTimeout(() => [counted(0, 'call'), dateAndTime(0)], AFTER_ACTIVATION_MS);
  return new vscode.Disposable(() => clearTimeout(timer));
}

/** Registers the four views, the pages and their commands. A view lists nothing until it shows. */
export function openSidebar({ context, host, history }: SidebarOptions): vscode.Disposable {
  const { folders } = host.paths;
  const parts = {
    pages: openPages(context.extensionUri, history, folders),
    previews: new Previews('callkeeper-edit'),
    attention: new AttentionView(host, history, context.workspaceState),
    calls: new CallsView(history, folders, context.workspaceState),
    jobs: showJobsView(host.calls.jobs, host.processes.kept),
    helpers: new HelpersView(host),
  };
  return vscode.Disposable.from(
    registerSidebarCommands({ ...parts, host, history }),
    loadLocale(),
    ...Object.values(parts),
  );
}
