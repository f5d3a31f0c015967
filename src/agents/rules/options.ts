/**
 * The values of a command-line option, as `--name value` or `--name=value`. One that takes `many` goes on to
 * the next option.
 */
export function optionValues(args: readonly string[], names: string[], { many = false } = {}): string[] {
  return args.flatMap((arg, at) => {
    const joined = names.find((name) => arg.startsWith(`${name}=`));
    if (joined) return [arg.slice(joined.length + 1)];
    if (!names.includes(arg)) return [];
    const rest = args.slice(at + 1, many ? undefined : at + 2);
    const next = rest.findIndex((word) => word.startsWith('-'));
    return next < 0 ? rest : rest.slice(0, next);
  });
}

/** Splits `Bash(git push:*), Edit` at the commas and spaces outside brackets. */
export function splitRuleList(text: string): string[] {
  return text.match(/[^\s,(]+(\(.*?\)(?=[\s,]|$))?/gs) ?? [];
}

/** `Tool` or `Tool(argument)`. */
export function splitRule(rule: string): { name: string; argument?: string } {
  const [, name = rule.trim(), argument] = /^([^(]+)\((.*)\)$/s.exec(rule.trim()) ?? [];
  return { name, argument: argument?.trim() || undefined };
}
