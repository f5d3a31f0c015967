import { visibleText } from '../../text/visible-text';

/** Trusted markup. Only `html` makes it, so text from an agent or helper is always escaped. */
class Markup {
  constructor(readonly source: string) {}
}

export type Html = Markup;
export type Content = Html | string | number | false | null | undefined | readonly Content[];

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (content === false || content === null || content === undefined) return '';
  if (typeof content === 'object') return content.map(sourceOf).join('');
  // CRLF is an ordinary line ending, so its CR is not shown as a hidden character.
  const shown = visibleText(String(content).replaceAll('\r\n', '\n'), { multiline: true });
  return shown.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Whatever is put in is shown as text, unless `html` made it. Quote every attribute. */
export function html(parts: TemplateStringsArray, ...contents: Content[]): Html {
  return new Markup(parts.map((part, index) => part + sourceOf(contents[index])).join(''));
}
