import * as vscode from 'vscode';
import type { Tone } from '../pages/status-style';
import { plainBlock, plainLine } from '../plain-text';
import { Throttle } from '../throttle';
import type { Row } from './row';
import { messageOf } from '../../errors/caught';

export interface ViewContent {
  rows: Row[];
  /** After how many ms the rows are out of date by themselves, as a running clock is. */
  staleIn?: number;
}

// Some icons bring a colour of their own, so even the neutral ones name theirs.
const COLOURS: Record<Tone, string> = {
  good: 'testing.iconPassed',
  neutral: 'icon.foreground',
  busy: 'icon.foreground',
  warning: 'problemsWarningIcon.foreground',
  bad: 'problemsErrorIcon.foreground',
};

const { TreeItemCollapsibleState: Folding, TreeItemCheckboxState: Box } = vscode;

function treeItemOf(row: Row): vscode.TreeItem {
  const { key, style, tags = [], opens, on, children } = row;
  const label = plainLine(row.label);
  const description = plainLine(row.description ?? '');
  const said = row.spoken === undefined ? description : plainLine(row.spoken, 300);
  const named = plainLine(row.spokenLabel ?? row.label, 300).split(' · ');
  const parts = said.split(' · ');
  const isSaid =
    [...named, ...parts].includes(style.words) || label.toLowerCase().startsWith(`${style.words}:`);
  const spoken = [...named, !isSaid && style.words, ...parts];
  return {
    id: key,
    label,
    description,
    // A string, since a MarkdownString would be parsed.
    tooltip: plainBlock(row.tooltip ?? `${label} ${description}`.trim()),
    iconPath: new vscode.ThemeIcon(style.icon, new vscode.ThemeColor(COLOURS[style.tone])),
    accessibilityInformation: { label: spoken.filter(Boolean).join(', ') },
    contextValue: tags.filter(Boolean).join(' '),
    command:
      opens === undefined ? undefined : { command: `callkeeper.${opens}`, title: '', arguments: [row] },
    checkboxState:
      on === undefined
        ? undefined
        : {
            state: on ? Box.Checked : Box.Unchecked,
            tooltip: on ? 'Switch off' : 'Switch on',
            accessibilityInformation: { label: `Offer ${label} to agents`, role: 'checkbox' },
          },
    collapsibleState: children ? (children.expanded ? Folding.Expanded : Folding.Collapsed) : Folding.None,
  };
}

export function failureRow(error: unknown): Row {
  return {
    key: 'failure',
    label: 'This could not be read',
    description: messageOf(error),
    style: { icon: 'error', words: '', tone: 'bad' },
  };
}

async function childrenOf({ key, children }: Row): Promise<Row[]> {
  try {
    return (await children?.rows()) ?? [];
  } catch (error) {
    return [{ ...failureRow(error), key: `${key} failure` }];
  }
}

/**
 * A tree view that follows its source. It lists nothing while hidden, and redraws only the rows that
 * changed, so that a tooltip, a menu or a click is seldom disturbed.
 */
export abstract class LiveView implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly rowsChanged = new vscode.EventEmitter<Row[] | undefined>();
  readonly onDidChangeTreeData = this.rowsChanged.event;
  readonly getTreeItem = treeItemOf;
  protected readonly tree: vscode.TreeView<Row>;
  /** They are disposed with the view. */
  protected readonly subscriptions: vscode.Disposable[] = [];
  /** `tree.selection` is empty while the tree is being redrawn, which is when this is needed. */
  protected selected: Row | undefined;
  private readonly throttle = new Throttle(() => this.update());
  private readonly children = new WeakMap<Row, Promise<Row[]>>();
  private shown: Map<string, { row: Row; text: string }> | undefined;
  private showsProgress = false;
  private readonly waiting: (() => void)[] = [];

  constructor(private readonly viewId: string) {
    const options = { treeDataProvider: this, manageCheckboxStateManually: true };
    this.tree = vscode.window.createTreeView<Row>(viewId, options);
    this.tree.onDidChangeVisibility(({ visible }) => visible && this.throttle.runNow());
    this.tree.onDidChangeSelection(({ selection }) => ([this.selected] = selection));
  }

  protected abstract list(): ViewContent | Promise<ViewContent>;

  /** The source may have changed. */
  protected refresh(): void {
    if (this.tree.visible) this.throttle.request();
  }

  /** Draws every row anew, at once: for a change that the user has just asked for. */
  protected redraw(): void {
    for (const entry of this.shown?.values() ?? []) entry.text = '';
    this.showsProgress = true;
    if (this.tree.visible) this.throttle.runNow();
  }

  async getChildren(parent?: Row): Promise<Row[]> {
    if (parent) {
      const rows = this.children.get(parent) ?? childrenOf(parent);
      this.children.set(parent, rows);
      return rows;
    }
    // An empty answer now would flash the text that says there is nothing.
    if (!this.shown) {
      const shown = new Promise<void>((resolve) => this.waiting.push(resolve));
      this.throttle.request();
      await shown;
    }
    return [...(this.shown?.values() ?? [])].map(({ row }) => row);
  }

  dispose(): void {
    vscode.Disposable.from(this.throttle, this.tree, this.rowsChanged, ...this.subscriptions).dispose();
  }

  private async update(): Promise<number | undefined> {
    if (!this.tree.visible && this.waiting.length === 0) return undefined;
    const failed = (error: unknown): ViewContent => ({ rows: [failureRow(error)] });
    const { rows, staleIn } = await this.load().catch(failed);
    this.show(rows);
    return staleIn;
  }

  /** What the user asked for may take a while in a long history, so the view says that it is at work. */
  private async load(): Promise<ViewContent> {
    if (!this.showsProgress) return this.list();
    this.showsProgress = false;
    return vscode.window.withProgress({ location: { viewId: this.viewId } }, async () => this.list());
  }

  private show(rows: Row[]): void {
    const before = this.shown;
    const altered: Row[] = [];
    this.shown = new Map(rows.map((row) => [row.key, { row, text: JSON.stringify(row) }]));
    for (const [key, entry] of this.shown) {
      const old = before?.get(key);
      if (!old) continue;
      // VS Code knows a row by its identity, so the old object takes on the new content.
      if (old.text !== entry.text) altered.push(this.overwrite(old.row, entry.row));
      entry.row = old.row;
    }
    for (const resolve of this.waiting.splice(0)) resolve();
    if (!before) return;
    const keys = [...before.keys()];
    if (keys.length !== rows.length || rows.some(({ key }, index) => key !== keys[index]))
      this.rowsChanged.fire(undefined);
    else if (altered.length > 0) this.rowsChanged.fire(altered);
  }

  private overwrite(row: Row, next: Row): Row {
    this.children.delete(row);
    for (const field of Object.keys(row)) Reflect.deleteProperty(row, field);
    return Object.assign(row, next);
  }
}
