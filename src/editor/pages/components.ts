import { type Content, html, type Html } from './html';
import type { StatusStyle, Tone } from './status-style';
import { capitalized } from './wording';

/** All that a page may ask for. Each is `callkeeper.<name>`, and takes one id. */
export const PAGE_COMMANDS = [
  'openRecord',
  'openSession',
  'review',
  'showJobOutput',
  'openLog',
  'cancelJob',
  'showHelperOutput',
  'signIn',
  'reconcile',
  'acknowledge',
  'addVerifier',
  'runAgain',
  'showDiff',
  'undoEdit',
  'showSessionDiff',
  'undoSession',
  'exportSession',
  'copyRecord',
  'copyBugReport',
  'unlockHistory',
] as const;

export type PageCommand = (typeof PAGE_COMMANDS)[number];

/** A page at one moment. */
export interface PageContent {
  title: string;
  /** Each is replaced only when it changes, which keeps the reader's scroll position and selection. */
  sections: Content[];
  /** Something on it is still running, so it is drawn again as time passes. */
  running?: boolean;
}

const MARKS: Record<Tone, string> = { good: '✓', neutral: '•', busy: '…', warning: '!', bad: '✕' };

export function mark(tone: Tone): Html {
  return html`<span class="mark ${tone}" aria-hidden="true">${MARKS[tone]}</span>`;
}

export function badge({ tone, words }: StatusStyle): Html {
  return html`<span class="badge">${mark(tone)}${capitalized(words)}</span>`;
}

export function button(
  style: 'primary' | 'secondary' | 'link',
  command: PageCommand,
  id: string,
  label: Content,
): Html {
  return html`<button class="${style}" data-command="${command}" data-id="${id}">${label}</button>`;
}

export function section(heading: string, ...content: Content[]): Html {
  return html`<section aria-label="${heading}">
    <h2>${heading}</h2>
    ${content}
  </section>`;
}

export function note(text: Content): Html {
  return html`<p class="note">${text}</p>`;
}

export function list(items: Content[]): Html {
  return html`<ul>
    ${items.map((item) => html`<li>${item}</li>`)}
  </ul>`;
}

/** It scrolls by itself when long, so the keyboard must reach it. */
export function block(text: string): Html {
  return html`<pre tabindex="0"><code>${text}</code></pre>`;
}

/** Names and values. A name with no value is left out. */
export function facts(entries: [name: string, value: Content][]): Html {
  const known = entries.filter(([, value]) => value || value === 0);
  const pairs = known.map(([name, value]) => [html`<dt>${name}</dt>`, html`<dd>${value}</dd>`]);
  return html`<dl>${pairs}</dl>`;
}
