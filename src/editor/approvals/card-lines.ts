import { basename } from 'node:path';
import { isInside, isSamePath } from '../../fs/paths';
import type { Card, Choice } from '../../approvals/card';

/** What fits a row of a quick-pick, in all but the widest letters. */
const WIDTH = 72;
const TARGET_LINES = 4;

export interface CardLine {
  text: string;
  icon: string;
  note?: string;
}

/** Breaks after a space where it can. Joined, the lines are the start of the text. */
export function wrap(text: string, most = Infinity): string[] {
  const lines: string[] = [];
  for (const [line] of text.matchAll(
    new RegExp(`.{1,${WIDTH}}$|.{${WIDTH / 2},${WIDTH - 1}} |.{${WIDTH}}`, 'gsu'),
  )) {
    if (lines.push(line) === most) break;
  }
  return lines;
}

function paragraph(icon: string, lines: string[]): CardLine[] {
  return lines.map((text, index) => ({ text, icon: index === 0 ? icon : 'blank' }));
}

/** With several roots, a name might stand for more than one folder, so the path is then given whole. */
function folderLines(folder: string, [root, ...others]: readonly string[]): CardLine[] {
  if (root === undefined || others.length > 0 || !isInside(root, folder))
    return paragraph('folder', wrap(folder));
  const lines = paragraph('folder', wrap(basename(root) + folder.slice(root.length)));
  const note = isSamePath(folder, root) ? 'The workspace folder' : 'In the workspace';
  return lines.map((line) => (line === lines.at(-1) ? { ...line, note } : line));
}

/** The facts of a card, as rows. What does not fit is counted, so that nothing hides past the edge. */
export function cardLines(card: Card, folders: readonly string[]): CardLine[] {
  const target = wrap(card.target, TARGET_LINES);
  const hidden = card.target.length - target.join('').length;
  return [
    ...paragraph(card.folder === undefined ? 'target' : 'terminal', target),
    ...paragraph('warning', hidden > 0 ? [`${hidden} more characters are not shown`] : []),
    ...paragraph('shield', wrap(card.risk)),
    ...paragraph('warning', wrap(card.warning ?? '')),
    ...folderLines(card.folder ?? '', folders),
    ...paragraph('question', wrap(card.why ?? '')),
  ];
}

/** A choice as rows. What it grants goes beside its label if that fits, and otherwise whole below it. */
export function choiceLines({ label, detail }: Choice, icon: string): CardLine[] {
  if (label.length + detail.length <= WIDTH) return [{ icon, text: label, note: detail }];
  return [{ icon, text: label }, ...wrap(detail).map((note) => ({ icon: 'blank', text: '', note }))];
}
