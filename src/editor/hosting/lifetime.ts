import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import { AgentProfiles } from '../../agents/profiles';
import { HostSocket } from '../../gateway/socket/host-socket';
import { Succession } from '../../gateway/socket/succession';
import type { Host } from '../../host';
import { workspacePaths, type WorkspacePaths } from '../../state/workspace-paths';
import { reportingFailure } from '../notices';
import { provideToChat } from '../setup/chat';
import { openWorkbench } from '../workbench';
import { HostStatusItem } from './host-status';
import { askAboutCalls, takeOver } from './take-over';

/** A background host has usually handed over by then, so the window need not open on standby first. */
const QUICK_HANDOVER_MS = 2000;
/** VS Code ends a closing extension after 5 s. Until then, helpers' calls may still finish. */
const LAST_CALLS_MS = 2500;

/** A window is the host, or waits on standby to succeed one. While it starts, it is neither. */
type Role = { readonly host?: Host; readonly succession?: Succession };

/** A multi-root workspace may list folders that are virtual, or no longer there. */
function localFolders(): string[] {
  return (vscode.workspace.workspaceFolders ?? [])
    .filter(({ uri }) => uri.scheme === 'file' && existsSync(uri.fsPath))
    .map(({ uri }) => uri.fsPath);
}

/** Makes the window its workspace's host whenever it can be, and keeps it on standby otherwise. */
export class Lifetime {
  private readonly status = new HostStatusItem();
  private role: Role = {};
  private stopping = new AbortController();
  private running = Promise.resolve();
  private isClosed = false;

  constructor(private readonly context: vscode.ExtensionContext) {
    const command = (name: string, run: () => Promise<void>) =>
      vscode.commands.registerCommand(`callkeeper.${name}`, () => reportingFailure(run));
    context.subscriptions.push(
      this.status,
      command('restartHost', () => this.restart({ isByUser: true })),
      command('takeOver', () => takeOver(this.role.succession)),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.restart({ isByUser: false })),
    );
  }

  /** Resolves once the window's views and commands work, or the failure has been shown. */
  start(): Promise<void> {
    const { signal } = (this.stopping = new AbortController());
    return new Promise((opened) => {
      this.running = this.run(signal, opened)
        .catch((error: unknown) => void (error === signal.reason || this.status.showFailure(error)))
        .finally(opened);
    });
  }

  /** Shell jobs run on, for the next host to adopt. */
  async close(): Promise<void> {
    this.isClosed = true;
    this.stopping.abort();
    await Promise.race([this.running, delay(LAST_CALLS_MS)]);
    void this.role.host?.close('leave-jobs');
    await this.running;
  }

  /** The host closes once that cuts off no helper's call, or at the user's word. */
  private async restart({ isByUser }: { isByUser: boolean }): Promise<void> {
    const { running, role } = this;
    this.stopping.abort();
    if (isByUser && role.host) {
      const { handover } = role.host;
      if (handover.waitingFor.length === 0) await Promise.race([running, once(handover, 'change')]);
      if ((await askAboutCalls(handover.waitingFor)) === 'force') void role.host.close('leave-jobs');
    }
    await running;
    if (this.running === running && !this.isClosed) await this.start();
  }

  private async run(stopped: AbortSignal, opened: () => void): Promise<void> {
    const paths = workspacePaths(localFolders());
    const runtime = { node: process.execPath, dist: this.context.asAbsolutePath('dist') };
    // It outlasts a change of role, since VS Code ends the chat's session when its provider goes.
    const chat = provideToChat(paths, runtime, new AgentProfiles(paths));
    const open = (socket?: HostSocket) => openWorkbench(this.context, paths, runtime, socket).finally(opened);
    try {
      for (let hasYielded = false; !stopped.aborted; hasYielded = true) {
        const workbench = await open(await this.claim(paths, hasYielded, stopped, open));
        const { host } = workbench;
        this.enter({ host });
        const stepDown = () => host.handover.demand(this, { request: 'handover', adoptsJobs: true });
        if (stopped.aborted) stepDown();
        stopped.addEventListener('abort', stepDown);
        await host.closed;
        stopped.removeEventListener('abort', stepDown);
        await workbench.close();
      }
    } finally {
      this.enter({});
      chat.dispose();
    }
  }

  /** Wins the socket. While another host has it, the window shows history and offers to take over. */
  private async claim(
    paths: WorkspacePaths,
    hasYielded: boolean,
    stopped: AbortSignal,
    openStandby: () => Promise<{ close(): Promise<void> }>,
  ): Promise<HostSocket> {
    const succession = new Succession(paths, 'window', stopped);
    const claim = () => succession.win(() => HostSocket.claim(paths, 'window'));
    const claimed = hasYielded ? succession.nextHost().then(claim) : claim();
    const isTaken = once(succession, 'change').then(() => succession.request && delay(QUICK_HANDOVER_MS));
    const socket = hasYielded ? undefined : await Promise.race([claimed, isTaken]);
    if (socket) return socket;
    claimed.catch(() => undefined);
    this.enter({ succession });
    const standby = await openStandby().catch((error: unknown) => {
      this.stopping.abort();
      claimed.then((won) => won.release()).catch(() => undefined);
      throw error;
    });
    return claimed.finally(() => standby.close());
  }

  private enter(role: Role): void {
    this.role = role;
    void vscode.commands.executeCommand('setContext', 'callkeeper.standby', role.succession !== undefined);
    if (role.succession) this.status.followStandby(role.succession);
    else this.status.followHost(role.host?.handover);
  }
}
