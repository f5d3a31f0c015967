import type { FileDiff } from '../../changes/review';
import { contentId } from '../../changes/version';
import { visibleText } from '../../text/visible-text';

/** What a diff editor shows for one side of a file. What is not the file's own text is in brackets. */
export function sideText(diff: FileDiff, which: 'before' | 'after', mask: (text: string) => string): string {
  const [side, other] = which === 'before' ? [diff.before, diff.after] : [diff.after, diff.before];
  if (!side) return '';
  const isNewMode = side.mode !== undefined && other?.mode !== undefined && side.mode !== other.mode;
  const mode = isNewMode ? `[Mode ${side.mode?.toString(8)}]\n` : '';
  const size = `${side.size.toLocaleString('en')} bytes`;
  const bytes = side.read();
  if (!bytes) return `${mode}[No copy is kept of these ${size}: too large, or expired]\n`;
  if (side.kind === 'link') return `[Link to ${visibleText(mask(bytes.toString()))}]\n`;
  if (bytes.includes(0)) return `${mode}[Binary, ${size}, hash ${contentId(bytes).slice(0, 8)}]\n`;
  // The editor would hide control characters. CRLF is an ordinary line ending, so it is kept.
  const lines = mask(new TextDecoder().decode(bytes)).split('\r\n');
  return mode + lines.map((line) => visibleText(line, { multiline: true })).join('\r\n');
}
