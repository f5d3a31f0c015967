import * as vscode from 'vscode';
import type { Tone } from '../pages/status-style';
import { plainBlock, plainLine } from '../plain-text';
import type { Row } from './row';

// Some icons bring a colour of their own, so even the neutral ones name theirs.
const COLOURS: Record<Tone, string> = {
  good: 'testing.iconPassed',
  neutral: 'icon.foreground',
  busy: 'icon.foreground',
  warning: 'problemsWarningIcon.foreground',
  bad: 'problemsErrorIcon.foreground',
};

const { TreeItemCollapsibleState: Folding, TreeItemCheckboxState: Box } = vscode;

export function treeItemOf(row: Row): vscode.TreeItem {
  const { key, style, tags = [], opens, on, children } = row;
  const label = plainLine(row.label);
  const description = plainLine(row.description ?? '');
  const said = row.spoken === undefined ? description : plainLine(row.spoken, 300);
  const parts = said.split(' · ');
  const spoken = [label, !parts.includes(style.words) && style.words, ...parts];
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
