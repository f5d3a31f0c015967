import { sha256 } from '../text/sha256';
import { visibleText } from '../text/visible-text';
import { acceptedPart, type AcceptanceState } from './acceptance';
import { canonicalText, isSameJson } from '../json/canonical';
import { tableAt, valueAt } from './jsonc';
import { newPrograms, type Program } from './programs';
import type { Settings } from './schema/config';
import { diffOf } from './text-diff';
import { privateVariablesIn } from './variables';

/** A workspace's config that waits for the user. Its texts come from the file, so show them as text. */
export interface PendingConfig {
  file: string;
  before: string;
  /** Opens with the programs and the warnings, as comments, so that any view of the change shows them. */
  after: string;
  diff: string;
  /** Identifies what would be accepted. */
  digest: string;
  /** Each program that it would newly let start, and each address that it would newly reach. */
  programs: Program[];
  /** What a reader of the diff must not miss: each secret that it hands over. */
  warnings: string[];
}

export interface UnacceptedHelper {
  readonly helper: string;
  readonly file: string;
}

/** The helpers of a file that are new or changed since it was accepted. */
export function unacceptedHelpers(
  file: string,
  written: Settings,
  { accepted }: AcceptanceState,
): UnacceptedHelper[] {
  const inForce = acceptedPart(written, accepted);
  return Object.entries(written.mcpServers ?? {})
    .filter(([name, entry]) => !entry.disabled && !isSameJson(entry, valueAt(inForce, ['mcpServers', name])))
    .map(([helper]) => ({ helper, file }));
}

export function pendingConfig(
  file: string,
  written: Settings,
  acceptance: AcceptanceState,
  user: Settings,
): PendingConfig {
  const shown = print(written);
  const warnings = warningsOf(written, user);
  // A setting that repeated the user's own needed no consent, so it is in `settled` and not in `accepted`.
  // If the user's config has changed since, only a diff against `accepted` shows it.
  const before = print(print(acceptance.settled) === shown ? acceptance.accepted : acceptance.settled);
  const programs = newPrograms(written, acceptance.accepted);
  const notes = [...programs.map(({ owner, line }) => `${owner}: ${line}`), ...warnings];
  const after = notes.map((note) => `// ${visibleText(note)}\n`).join('') + shown;
  const diff = diffOf(file, before, after);
  return { file, before, after, diff, programs, warnings, digest: sha256(shown) };
}

function warningsOf(written: Settings, user: Settings): string[] {
  const helpers = Object.entries(tableAt(written, ['mcpServers']));
  const readers: [string, unknown][] = [
    ...helpers.map(([name, helper]): [string, unknown] => [`The helper ${JSON.stringify(name)}`, helper]),
    ['A verifier', written.verify],
    ['The telemetry collector', written.telemetry],
  ];
  return [
    ...readers.flatMap(([reader, value]) =>
      privateVariablesIn(JSON.stringify(value) ?? '').map((variable) => `${reader} gets your ${variable}.`),
    ),
    ...helpers
      .filter(([name]) => valueAt(user, ['mcpServers', name]))
      .map(([name]) => `The helper ${JSON.stringify(name)} takes the place of your own of that name.`),
  ];
}

const print = (settings: Settings) => `${JSON.stringify(JSON.parse(canonicalText(settings)), null, 2)}\n`;
