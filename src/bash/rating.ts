import { compareRisks, type Effects, type Risk } from './assessment';

/** An assessment in the making. */
export interface Rating extends Omit<Effects, 'harmless'> {
  /** Something besides its risk, its paths and the network keeps it from being harmless. */
  readonly asks: boolean;
  /** The words that a grant names. */
  readonly key: readonly string[];
  /** A grant holds in any folder, since the command acts on nothing but the paths that it names. */
  readonly anyFolder?: boolean;
}

export function rating(risk: Risk, summary: string, more: Partial<Rating> = {}): Rating {
  const nothing = { reads: [], writes: [], pathsComplete: true, network: false, asks: false, key: [] };
  return { risk, summary, ...nothing, ...more };
}

export function isHarmless({ risk, asks, network, pathsComplete, reads, writes }: Rating): boolean {
  const confined = pathsComplete && writes.length === 0 && reads.every(({ inWorkspace }) => inWorkspace);
  return risk === 'reads' && !asks && !network && confined;
}

/** The same, unless `risk` is higher. */
export function atLeast(current: Rating, risk: Risk, summary: string): Rating {
  return compareRisks(risk, current.risk) > 0 ? { ...current, risk, summary } : current;
}

/** All the effects of several ratings, with the summary of the first of the riskiest. */
export function combine(first: Rating, ...others: readonly Rating[]): Rating {
  const all = [first, ...others];
  const worst = all.reduce((a, b) => {
    const order = compareRisks(b.risk, a.risk) || Number(isHarmless(a)) - Number(isHarmless(b));
    return order > 0 ? b : a;
  });
  const decisions = new Set(all.flatMap(({ userDecision }) => userDecision ?? []));
  return {
    risk: worst.risk,
    summary: worst.summary,
    reads: all.flatMap(({ reads }) => reads),
    writes: all.flatMap(({ writes }) => writes),
    pathsComplete: all.every(({ pathsComplete }) => pathsComplete),
    network: all.some(({ network }) => network),
    userDecision: [...decisions].join('; ') || undefined,
    asks: all.some(({ asks }) => asks),
    key: all.flatMap(({ key }) => key),
    anyFolder: all.every(({ anyFolder }) => anyFolder),
  };
}
