// A *.rules file is a Starlark program. This reads what such files hold in practice: calls with literal
// arguments, and names for literals. https://developers.openai.com/codex/rules

export type Literal = string | Literal[];

export interface PrefixRule {
  readonly pattern: Literal | undefined;
  readonly decision: Literal | undefined;
}

const TOKEN = /#.*|r?"""[^]*?"""|r?'''[^]*?'''|r?"(?:\\[^]|[^"\\\n])*"|r?'(?:\\[^]|[^'\\\n])*'|\w+|\S/g;
const ESCAPES: Record<string, string> = {
  n: '\n',
  t: '\t',
  r: '\r',
  '\n': '',
  '\\': '\\',
  '"': '"',
  "'": "'",
};
/** These say nothing about which commands may run. */
const OTHER_CALLS = ['host_executable', 'network_rule'];

class NotUnderstood extends Error {}

/** The rules that it could read, and the first line that it could not. */
export function parsePrefixRules(text: string): { rules: PrefixRule[]; unclearLine?: number } {
  const tokens = [...text.matchAll(TOKEN)].filter(([token]) => !token.startsWith('#'));
  const names = new Map<string, Literal>();
  const rules: PrefixRule[] = [];
  let at = 0;
  let unclearLine: number | undefined;

  const peek = (ahead = 0) => tokens[at + ahead]?.[0];
  const skip = (token: string) => peek() === token && ++at > 0;

  function items<Item>(close: string, item: () => Item): Item[] {
    const found: Item[] = [];
    while (!skip(close)) {
      found.push(item());
      if (!skip(',') && peek() !== close) throw new NotUnderstood();
    }
    return found;
  }

  function literal(): Literal {
    if (skip('[')) return items(']', literal);
    const token = tokens[at++]?.[0] ?? '';
    const value = names.get(token) ?? unquote(token);
    if (value === undefined) throw new NotUnderstood();
    return value;
  }

  function argument(): [string | undefined, Literal] {
    const name = peek(1) === '=' ? peek() : undefined;
    if (name) at += 2;
    return [name, literal()];
  }

  function statement(): void {
    const name = tokens[at++]?.[0] ?? '';
    if (skip('=')) return void names.set(name, literal());
    if (![...OTHER_CALLS, 'prefix_rule'].includes(name) || !skip('(')) throw new NotUnderstood();
    const given = new Map(items(')', argument).map(([key, value], index) => [key ?? index, value]));
    if (name !== 'prefix_rule') return;
    rules.push({
      pattern: given.get('pattern') ?? given.get(0),
      decision: given.get('decision') ?? given.get(1),
    });
  }

  while (at < tokens.length) {
    const start = tokens[at]?.index;
    try {
      statement();
    } catch (error) {
      if (!(error instanceof NotUnderstood)) throw error;
      unclearLine ??= text.slice(0, start).split('\n').length;
    }
  }
  return { rules, unclearLine };
}

function unquote(token: string): string | undefined {
  const [, raw, , body] = /^(r?)("""|'''|"|')([^]*)\2$/.exec(token) ?? [];
  return raw ? body : body?.replace(/\\([^])/g, (whole, letter: string) => ESCAPES[letter] ?? whole);
}
