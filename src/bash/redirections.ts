import type { Redirection } from 'unbash';
import { expandWord, type Expansion } from './expansion/expand';
import { withPaths } from './paths';
import { atLeast, rating, type Rating } from './rating';
import { named, type Invocation } from './table/entry';
import { isLiteral, wordOfParts } from './words';

const UNKNOWN = rating('unknown', 'Has a redirection that is only known when it runs', {
  pathsComplete: false,
});
const NOTHING = rating('reads', 'Changes nothing', { anyFolder: true });

export function rateRedirection(node: Redirection, place: Expansion & Pick<Invocation, 'env'>): Rating {
  // Only 0, 1 and 2 are known to be the command's own.
  if (node.descriptor && (node.descriptor.type !== 'FileDescriptor' || node.descriptor.value > 2)) {
    return atLeast(rateRedirection({ ...node, descriptor: undefined }, place), 'unknown', UNKNOWN.summary);
  }
  if (node.type === 'HereDoc') return isLiteral(wordOfParts(node.body.parts ?? [])) ? NOTHING : UNKNOWN;
  const targets = node.target ? expandWord(node.target, place) : [];
  const [target] = targets;
  if (!target || targets.length > 1 || !isLiteral(target)) return UNKNOWN;
  if (node.type === 'HereString') return NOTHING;

  const { operator } = node;
  if (operator.endsWith('&') && /^(\d+-?|-)$/.test(target.text)) {
    return /^[012-]$/.test(target.text) ? NOTHING : UNKNOWN;
  }
  if (/^\/dev\/(tcp|udp)\//.test(target.text)) {
    return rating('unknown', `Opens a connection through ${target.text}`, { network: true });
  }
  // Here `-` is a file like any other.
  const names = [target.text === '-' ? './-' : target.text];
  const paths = [
    ...named('reads', operator.startsWith('<') ? names : []),
    ...named('writes', operator.includes('>') ? names : []),
  ];
  const result = withPaths(NOTHING, paths, place, true);
  const appends = operator.endsWith('>>');
  return { ...result, key: result.key.map((word, at) => (appends && at === 0 ? 'appending to' : word)) };
}
