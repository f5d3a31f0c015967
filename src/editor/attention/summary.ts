import { counted } from '../../text/counted';
import type { Row } from '../sidebar/row';

/** How the status bar words each topic, most pressing first. One with no words has a status item of its own. */
const TOPICS = {
  question: undefined,
  missed: undefined,
  allowed: undefined,
  config: undefined,
  reading: undefined,
  stuck: (count) => `${counted(count, 'agent')} stuck`,
  unknown: (count) => `${counted(count, 'effect')} unknown`,
  contradicted: (count) => `${counted(count, 'check')} failed`,
  tests: (count) => `${counted(count, 'test run')} not green`,
  job: (count) => `${counted(count, 'job')} failed`,
  helper: (count) => `${counted(count, 'helper')} down`,
  flood: (count) => `${counted(count, 'helper')} flooding`,
  brokenConfig: () => 'config broken',
  history: () => 'history incomplete',
  hooks: () => 'hooks silent',
  agent: undefined,
} satisfies Record<string, ((count: number) => string) | undefined>;

export type Topic = keyof typeof TOPICS;

/** These inform, and ask nothing of the user. */
const NEWS: Topic[] = ['allowed', 'reading', 'agent'];
/** Work is held up, or may be wrong, until a person acts. */
const URGENT: Topic[] = ['stuck', 'unknown', 'contradicted'];

/** A row of Needs Attention. */
export interface Item {
  readonly topic: Topic;
  readonly row: Row;
  /** Of an agent's row. */
  readonly files?: readonly string[];
  readonly isIdle?: boolean;
  /** Takes it off the list. */
  readonly acknowledge?: () => void;
}

/** The number on the badge. */
export function countNeeds(items: readonly Item[]): number {
  return items.filter(({ topic }) => !NEWS.includes(topic)).length;
}

/** What happened meanwhile, in a few words for each topic. */
export function summarize(items: readonly Item[]): { parts: string[]; isUrgent: boolean } {
  const topics = Object.entries(TOPICS).flatMap(([topic, words]) => {
    const count = items.filter((item) => item.topic === topic).length;
    return words && count > 0 ? words(count) : [];
  });
  const files = new Set(items.flatMap((item) => item.files ?? [])).size;
  const idle = items.filter(({ isIdle }) => isIdle).length;
  const news = [
    files > 0 && `${counted(files, 'file')} changed`,
    idle > 0 && `${counted(idle, 'agent')} idle`,
  ];
  return {
    parts: [...topics, ...news.filter((part) => part !== false)],
    isUrgent: items.some(({ topic }) => URGENT.includes(topic)),
  };
}
