export const code = (text) => `\`${text}\``;

/** Help text as a sentence of Markdown, with its options and patterns as code. */
export function sentence(text) {
  const marked = text.replace(/"[^"]*[*|][^"]*"|\$\{.*?\}|\w+:\/\/\S*[\w/]|\(\?i\)|(?<!\S)--[a-z-]+/g, code);
  return /[.?]$/.test(text) ? marked : `${marked}.`;
}

export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Empty if there are no rows. */
export function table(headings, rows) {
  const line = (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return rows.length === 0 ? '' : [headings, headings.map(() => '-'), ...rows].map(line).join('\n');
}
