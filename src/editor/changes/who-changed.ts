import * as vscode from 'vscode';
import type { History } from '../../records/history';
import { UNDONE_WORDS } from '../../records/history/words';
import { choose } from '../choose';
import { inform } from '../notices';
import { mainArgumentOf, shortName } from '../pages/main-argument';
import { dateAndTime } from '../pages/times';
import { dotted, relativePath } from '../pages/wording';
import { recordedPathsOf } from './user-edits';

const CHOICES = 500;

/** Lets the user choose among the calls that changed a file, newest first, and opens that call's page. */
export async function whoChanged(
  history: History,
  folders: readonly string[],
  given: unknown,
): Promise<void> {
  const uri = given instanceof vscode.Uri ? given : vscode.window.activeTextEditor?.document.uri;
  if (uri?.scheme !== 'file') return inform('Open a file of the workspace first.');
  const paths = recordedPathsOf(uri);
  const lists = await Promise.all(paths.map((file) => history.list({ file }, CHOICES)));
  const calls = [...new Map(lists.flat().map((call) => [call.call_id, call])).values()];
  const options = calls
    .sort((a, b) => b.times.received - a.times.received)
    .map((call) => ({
      value: call.call_id,
      label: call.agent,
      description: dotted(dateAndTime(call.times.received), call.undone && UNDONE_WORDS[call.undone]),
      detail: `${shortName(call)} ${mainArgumentOf(call, folders)}`,
    }));
  const name = relativePath(folders, paths[0] ?? uri.fsPath);
  const isLocked = calls.length === 0 && (await history.status()) === 'locked';
  const empty = `No tracked call changed ${name}${isLocked ? ', but some of the history is locked' : ''}.`;
  const id = await choose({ title: `Who Changed ${name}`, placeholder: 'Choose a call', empty }, options);
  if (id !== undefined) await vscode.commands.executeCommand('callkeeper.openRecord', id);
}
