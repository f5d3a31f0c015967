// Controls, format characters (which include the direction marks), separators other than the plain
// space, lone surrogates, private-use glyphs (an editor draws them as icons) and the blank braille cell.
const HIDDEN = /(?! )[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;

const NAMES: Record<string, string> = { '\n': 'LF', '\r': 'CR', '\t': 'TAB', '\u001b': 'ESC' };

function nameOf(character: string): string {
  const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0');
  return `⟨${NAMES[character] ?? `U+${code}`}⟩`;
}

/**
 * Shows control, invisible and direction-changing characters for what they are, as `⟨U+202E⟩`.
 * With `multiline`, line feeds and tabs stay. Applying it twice changes nothing more.
 */
export function visibleText(text: string, { multiline = false } = {}): string {
  return text.replace(HIDDEN, (character) =>
    multiline && (character === '\n' || character === '\t') ? character : nameOf(character),
  );
}
