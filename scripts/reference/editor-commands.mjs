// The editor's commands and settings as a page, from the manifest.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkout } from '../programs.mjs';
import { code, table } from './markdown.mjs';

/** A manifest has no place for what a command does. */
const PURPOSES = {
  'Setting up': {
    setUp: "Finds this machine's agents and servers, and connects them in one diff.",
    importHelpers: "[Imports](agents.md#import) the servers in one agent's file.",
    connectAgent: '[Sets up](agents.md#setup) one agent.',
    disconnectAgent: "Restores an agent's files, and revokes its token.",
    configureAgent: "Changes an agent's built-in tools, and [who asks](agents.md#who-asks).",
    installCommand: 'Puts `callkeeper` on your `PATH`.',
    openWalkthrough: 'Opens the walkthrough.',
    openManual: 'Opens this manual.',
    tryApproval: 'Raises a sample question.',
    tryJob: 'Runs a sample command that becomes a job.',
  },
  Approvals: {
    review: 'Opens the next [question](editor.md#questions).',
    reviewMissed: 'Opens the oldest [missed question](editor.md#missed-questions).',
    allow: 'Runs a waiting call.',
    deny: 'Refuses a waiting call.',
    showGrants: 'Lists the [grants](approvals.md#grants), and revokes one.',
    suggestRules: '[Proposes rules](approvals.md#suggested-rules) for what you keep allowing.',
  },
  Config: {
    openConfig: 'Opens `.vscode/callkeeper.json`.',
    openUserConfig: 'Opens the config that applies to every workspace.',
    reviewConfig: 'Shows a config that waits for [acceptance](configuration.md#acceptance).',
    setSecret: 'Stores a [secret](configuration.md#secrets).',
    deleteSecret: 'Removes a secret.',
  },
  Calls: {
    openRecord: "Opens a [call's page](sidebar.md#a-calls-page).",
    openSession: "Opens a [session's page](sidebar.md#a-sessions-page).",
    filterCalls: 'Narrows the [Calls view](sidebar.md#calls).',
    clearFilter: 'Shows every call again.',
    groupBySession: "Lists calls under their agent's session.",
    listAsActivity: 'Lists all calls together, by time.',
    showMoreCalls: 'Adds 50 rows to the list.',
    acknowledge: 'Takes a row off [Needs Attention](sidebar.md#needs-attention).',
    acknowledgeAll: 'Does the same for every row, except missed questions.',
    reconcile: '[Settles](health.md#reconciliation) a call whose reply was lost.',
    addVerifier: 'Tries a [verifier](health.md#verifiers) on a call, and saves it.',
    runAgain: "[Repeats a call](sidebar.md#run-again) as you, in the call's own folder.",
    copyRecord: 'Copies the record, as `callkeeper log --json` prints it.',
    copyBugReport: 'Copies versions, states, times and evidence, with no arguments, result or output.',
  },
  Changes: {
    showDiff: "Opens a call's [changes](changes.md) in the multi-file diff.",
    showSessionDiff: "Opens a session's changes.",
    undoEdit: 'Previews and then [undoes](changes.md#undo) a call.',
    undoSession: 'Previews and then undoes a session.',
    whoChanged: 'Lists the calls that changed a file, newest first.',
  },
  Jobs: {
    showJobs: 'Lists running [jobs](jobs.md), and what commands left running.',
    showJobOutput: "Follows a job's output.",
    openLog: "Opens a command's log as a document.",
    cancelJob: 'Stops a job, or what a command left running.',
  },
  Helpers: {
    addHelper: 'Tries a [helper](helpers.md), and saves it.',
    editHelper: 'Opens the config at this helper.',
    removeHelper: 'Takes a helper out of the config.',
    showHelperSecrets: "Sets one of a helper's secrets.",
    startHelper: 'Starts a helper.',
    stopHelper: 'Stops a helper.',
    restartHelper: 'Stops a helper, and starts it again.',
    debugHelper: "[Traces](helpers.md#output) a helper's messages for ten minutes.",
    showHelperOutput: "Opens a helper's output channel.",
    signIn: '[Signs in](helpers.md#remote-helpers) to a remote helper.',
    runTool: 'Calls a tool with the JSON that you give, through rules and approval.',
    flipSwitch: "Does what a [row's checkbox](sidebar.md#helpers) does.",
  },
  History: {
    exportRecords: "[Exports](records.md#reading) the calls that the Calls view's filter shows.",
    exportSession: "Exports one session's records.",
    verifyJournal: '[Checks](records.md#verifying) that the journal is whole.',
    moveReadingKey: 'Backs up the [reading key](records.md#the-reading-key), and moves it to the keychain.',
    unlockHistory: 'Restores the reading key from its backup.',
  },
  'The host': {
    takeOver: 'Makes this window [the host](hosts.md#taking-over).',
    restartHost: 'Starts the host anew. Shell jobs go on.',
  },
};

export function editorCommandsPage() {
  const { contributes } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
  const titles = new Map(contributes.commands.map(({ command, title }) => [command, title]));
  const sections = Object.entries(PURPOSES).flatMap(([heading, purposes]) => {
    const rows = Object.entries(purposes).flatMap(([name, purpose]) => {
      const id = `callkeeper.${name}`;
      const title = titles.get(id);
      return titles.delete(id) ? [[title, code(id), purpose]] : [];
    });
    return [`## ${heading}`, table(['Command', 'Id', 'Does'], rows)];
  });
  if (titles.size > 0)
    throw new Error(`Add ${[...titles.keys()].join(', ')} to PURPOSES in ${import.meta.filename}.`);

  const keys = contributes.keybindings.map(({ command, key, mac }) => [command, key, mac ?? key].map(code));
  const settings = Object.entries(contributes.configuration.properties).map(([name, setting]) => [
    code(name),
    code(JSON.stringify(setting.default)),
    setting.description,
  ]);
  return [
    '# Editor commands and settings',
    'Every command is in the Command Palette, under **Callkeeper:**. One that is about a call takes the call whose page is open, or asks which.',
    ...sections,
    '## Keys',
    table(['Command', 'Key', 'On macOS'], keys),
    '## Settings',
    table(['Setting', 'Default', 'Meaning'], settings),
  ];
}
