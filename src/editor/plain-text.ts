import { visibleText } from '../text/visible-text';

// Text from an agent or helper must stay text. Each part of the editor has its own syntax to escape.

const ICON = /\$\([A-Za-z0-9-]+(?:~[A-Za-z]+)?\)/g;

/** One line of at most `length` characters, for where nothing is parsed: tree rows, titles, prompts. */
export function plainLine(text: string, length = 200): string {
  // No character is longer than two code units, so the rest of a huge text need not be read.
  const characters = [...visibleText(text.slice(0, 2 * length + 1))];
  return characters.length > length ? `${characters.slice(0, length - 1).join('')}…` : characters.join('');
}

/** For status items and quick-pick rows, which draw `$(name)` as an icon. */
export function plainLabel(text: string, length?: number): string {
  return plainLine(text, length).replace(ICON, '\\$&');
}

/**
 * For notifications, progress and input prompts, which turn `[text](command:…)` into a link. They have
 * no escape, so a hair space parts the brackets.
 */
export function plainMessage(text: string, length = 900): string {
  return plainLine(text.slice(0, 4 * length).replace(/\s*\n\s*/g, ' '), length).replaceAll('](', ']\u200a(');
}

/** For a tooltip given as a string, or a dialog's detail. Line breaks stay. */
export function plainBlock(text: string, length = 2000): string {
  return visibleText(text.length > length ? `${text.slice(0, length)}…` : text, { multiline: true });
}
