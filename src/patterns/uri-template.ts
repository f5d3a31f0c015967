import { RE2JS } from 're2js';

const MAX_TEMPLATE_LENGTH = 2048;
const MAX_URI_LENGTH = 16_384;

/** Whether `uri` could be an expansion of an RFC 6570 template. It never backtracks, as the SDK's matcher does. */
export function matchesUriTemplate(template: string, uri: string): boolean {
  if (template.length > MAX_TEMPLATE_LENGTH || uri.length > MAX_URI_LENGTH) return false;
  // Text and expressions alternate.
  const parts = template.split(/\{([^{}]+)\}/);
  const scheme = /^[\w+.-]+:/.exec(template)?.[0] ?? '';
  if (parts.length === 1 || !uri.startsWith(scheme)) return false;
  const source = parts.map((part, index) => (index % 2 ? expansion(part) : literal(part))).join('');
  return RE2JS.compile(source).testExact(uri);
}

/** RFC 6570, 3.1: a character that no URI may hold is percent-encoded, though not every agent does so. */
function literal(text: string): string {
  return Array.from(text, (char) => {
    if (/[!-~]/.test(char)) return RE2JS.quote(char);
    const encoded = Buffer.from(char).toString('hex').toUpperCase().replace(/../g, '%$&');
    return `(?:${RE2JS.quote(char)}|${encoded})`;
  }).join('');
}

function expansion(expression: string): string {
  const value = /[*,]/.test(expression) ? '[^/]+' : '[^/,]+';
  switch (expression.charAt(0)) {
    case '+':
    case '#':
      return '.+';
    case '.':
      return `\\.${value}`;
    case '/':
      return /[*,]/.test(expression) ? '(?:/[^/]+)+' : `/${value}`;
    case '?':
    case '&':
      return '(?:[?&][^#]*)?';
    default:
      return value;
  }
}
