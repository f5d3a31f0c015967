import { isSamePath, type Platform } from '../../fs/paths';
import { counted } from '../../text/counted';

type Part = string | false | null | undefined;

/** The parts that are there, on one line. */
export function dotted(...parts: Part[]): string {
  return parts.filter(Boolean).join(' · ');
}

/** The parts that are there, each on a line. */
export function lined(...parts: Part[]): string {
  return parts.filter(Boolean).join('\n');
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** A name from a record, such as `idle_timeout`, as words. */
export function inWords(name: string): string {
  return name.replaceAll('_', ' ');
}

/** A path inside one of `folders`, from there. Any other text stays as it is. */
export function relativePath(folders: readonly string[], path: string, platform?: Platform): string {
  // Only the start is compared, since the rest may be a command's arguments, and must be shown as it is.
  const folder = folders.find(
    (each) =>
      /[\\/]/.test(path.charAt(each.length)) && isSamePath(each, path.slice(0, each.length), platform),
  );
  return folder === undefined ? path : path.slice(folder.length + 1);
}

const FILES_IN_TOOLTIP = 8;

/** The first few files, as indented lines of a tooltip. */
export function fileLines(folders: readonly string[], files: readonly string[]): string[] {
  const unlisted = files.length - FILES_IN_TOOLTIP;
  const lines = files.slice(0, FILES_IN_TOOLTIP).map((path) => `  ${relativePath(folders, path)}`);
  return unlisted > 0 ? [...lines, `  and ${counted(unlisted, 'other')}`] : lines;
}
