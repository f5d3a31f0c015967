import * as vscode from 'vscode';
import { messageOf } from '../errors/caught';
import { whileOpen } from './choose';
import { plainLine, plainMessage } from './plain-text';

interface Step {
  title: string;
  prompt: string;
  placeholder?: string;
  value?: string;
  /** What it throws is shown, and the text cannot be accepted. */
  check: (text: string) => unknown;
}

export interface StepAnswer {
  move: 'next' | 'back' | 'cancel';
  /** What was in the box, however it was left. */
  text: string;
}

/** An input box with a Back button, for one step of several. */
export function askStep({ title, prompt, placeholder, value = '', check }: Step): Promise<StepAnswer> {
  const box = Object.assign(vscode.window.createInputBox(), {
    title: plainLine(title),
    prompt: plainMessage(prompt),
    placeholder,
    value,
    buttons: [vscode.QuickInputButtons.Back],
    ignoreFocusOut: true,
  });
  function isValid(): boolean {
    box.validationMessage = undefined;
    try {
      if (box.value.trim()) check(box.value);
    } catch (error) {
      box.validationMessage = plainMessage(messageOf(error));
    }
    return box.validationMessage === undefined && box.value.trim() !== '';
  }
  const answer = new Promise<StepAnswer>((resolve) => {
    const leave = (move: StepAnswer['move']) => resolve({ move, text: box.value });
    box.onDidChangeValue(isValid);
    box.onDidAccept(() => isValid() && leave('next'));
    box.onDidTriggerButton(() => leave('back'));
    box.onDidHide(() => leave('cancel'));
  });
  box.show();
  return whileOpen(answer).finally(() => void box.dispose());
}
