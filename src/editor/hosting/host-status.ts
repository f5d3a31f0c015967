import * as vscode from 'vscode';
import { messageOf } from '../../errors/caught';
import type { Handover } from '../../gateway/socket/handover';
import type { Succession } from '../../gateway/socket/succession';
import { listen } from '../listen';
import { commandAction, notify, StateNotice } from '../notices';
import { plainBlock } from '../plain-text';
import { NEEDS_A_PERSON, statusItem } from '../status-item';
import { describeHost } from './take-over';

const TAKE_OVER = 'callkeeper.takeOver';
const RESTART = 'callkeeper.restartHost';

/** Says why this window is not serving its workspace. It is hidden while the window does. */
export class HostStatusItem implements vscode.Disposable {
  private readonly item = statusItem('host', 'Callkeeper Host');
  private readonly notice = new StateNotice();
  private following: vscode.Disposable | undefined;

  followStandby(succession: Succession): void {
    let hadQuestions = false;
    this.follow(succession, () => {
      const { questions = 0, waitingFor = [] } = succession.report ?? {};
      const where = `This workspace is hosted by ${describeHost(succession)}`;
      const next = succession.request
        ? `This window takes over once its calls have ended:\n${waitingFor.join('\n')}`
        : 'Click to take over, with its agents, jobs and questions.';
      const text = succession.request
        ? '$(sync~spin) Callkeeper: taking over'
        : '$(debug-pause) Callkeeper on standby';
      const hasQuestions = questions > 0;
      const count = hasQuestions ? `, ${questions} to approve` : '';
      this.show(text + count, `${where}. ${next}`, TAKE_OVER, hasQuestions);
      if (hasQuestions === hadQuestions) return;
      hadQuestions = hasQuestions;
      this.notice.clear();
      void vscode.commands.executeCommand('setContext', 'callkeeper.waiting', hasQuestions);
      if (!hasQuestions || succession.request || !vscode.window.state.focused) return;
      const buttons = { 'Take Over': commandAction(TAKE_OVER) };
      this.notice.show(`A call waits for approval in ${describeHost(succession)}.`, buttons);
    });
  }

  followHost(handover: Handover | undefined): void {
    this.follow(handover, () => {
      if (!handover?.waitingFor.length) return this.item.hide();
      const tooltip = `The host closes once these calls have ended:\n${handover.waitingFor.join('\n')}`;
      this.show('$(sync~spin) Callkeeper: handing over', tooltip, RESTART, false);
    });
  }

  showFailure(error: unknown): void {
    const text = `Callkeeper could not start: ${messageOf(error)}`;
    this.show('$(error) Callkeeper', text, RESTART, true);
    notify({ level: 'error', text, buttons: { 'Try Again': commandAction(RESTART) } });
  }

  dispose(): void {
    this.following?.dispose();
    this.notice.dispose();
    this.item.dispose();
  }

  private follow(source: Handover | Succession | undefined, render: () => void): void {
    this.notice.clear();
    this.following?.dispose();
    void vscode.commands.executeCommand('setContext', 'callkeeper.waiting', false);
    this.following = source && listen(source, 'change', render);
    render();
  }

  private show(text: string, tooltip: string, command: string, needsPerson: boolean): void {
    const backgroundColor = needsPerson ? NEEDS_A_PERSON : undefined;
    Object.assign(this.item, { text, tooltip: plainBlock(tooltip), command, backgroundColor });
    this.item.show();
  }
}
