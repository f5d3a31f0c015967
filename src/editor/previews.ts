import * as vscode from 'vscode';
import { visibleText } from '../text/visible-text';

/** Blank lines that keep a preview's start from being covered by a quick-pick. */
export const ROOM_FOR_A_PICK = '\n'.repeat(4);

/** Read-only documents under one URI scheme. Each has an owner, such as a question, and closes with it. */
export class Previews implements vscode.Disposable {
  private readonly texts = new Map<string, { owner: string; text: string }>();
  private readonly registration: vscode.Disposable;

  constructor(private readonly scheme: string) {
    this.registration = vscode.workspace.registerTextDocumentContentProvider(scheme, {
      provideTextDocumentContent: (uri) =>
        this.texts.get(uri.toString())?.text ?? 'This is no longer available.',
    });
  }

  /** `name` is the tab's title, and its ending picks the language. */
  async show(owner: string, name: string, text: string): Promise<void> {
    await vscode.window.showTextDocument(this.add(owner, name, '', text), { preview: false });
  }

  async showDiff(
    owner: string,
    title: string,
    change: { path: string; before: string; after: string },
  ): Promise<void> {
    const name = change.path.split(/[\\/]/).at(-1) ?? '';
    const [before, after] = (['before', 'after'] as const).map((side) =>
      this.add(owner, name, `${side} ${change.path}`, change[side]),
    );
    await vscode.commands.executeCommand('vscode.diff', before, after, visibleText(title), {
      preview: false,
    });
  }

  ownerOf(uri: vscode.Uri | undefined): string | undefined {
    return uri && this.texts.get(uri.toString())?.owner;
  }

  /** Closes an owner's tabs and forgets their text. */
  close(owner: string): void {
    const tabs = vscode.window.tabGroups.all
      .flatMap((group) => group.tabs)
      .filter(({ input }) => {
        if (input instanceof vscode.TabInputText) return this.ownerOf(input.uri) === owner;
        return input instanceof vscode.TabInputTextDiff && this.ownerOf(input.modified) === owner;
      });
    if (tabs.length > 0) void vscode.window.tabGroups.close(tabs, true);
    for (const [uri, entry] of this.texts) if (entry.owner === owner) this.texts.delete(uri);
  }

  dispose(): void {
    this.registration.dispose();
  }

  private add(owner: string, name: string, part: string, text: string): vscode.Uri {
    const path = `/${visibleText(name)}`;
    const uri = vscode.Uri.from({ scheme: this.scheme, path, query: `${owner} ${part}` });
    // The editor would hide control characters too. CRLF is an ordinary line ending, so it is kept.
    const shown = text.split('\r\n').map((line) => visibleText(line, { multiline: true }));
    this.texts.set(uri.toString(), { owner, text: shown.join('\r\n') });
    return uri;
  }
}
