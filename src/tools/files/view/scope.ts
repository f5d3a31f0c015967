import { filterInSlices } from '../../../patterns/filter-in-slices';
import type { SearchFilter } from '../boundaries';
import type { FoundFiles, Walk } from '../disk/disk';
import type { Target } from '../locator';
import type { ResultBuilder } from '../result-builder';
import type { Globs } from './globs';

/** A command line on Windows holds 32,767 characters, and the names of a result's files go on one. */
const MOST_NAME_CHARACTERS = 24_000;

export interface Filters {
  readonly pattern?: { readonly text: string; readonly globs: Globs };
  readonly depth?: number;
  readonly hidden: boolean;
}

/** The files of a folder that a listing or a search covers. */
export class FolderScope {
  private readonly prefix: string;

  constructor(
    readonly folder: Target,
    readonly filters: Filters,
    private readonly searchFilter: SearchFilter,
    private readonly signal: AbortSignal,
  ) {
    this.prefix = folder.shown === '.' ? '' : folder.shown.replace(/\/?$/, '/');
  }

  get walk(): Walk {
    const { hidden, depth, pattern } = this.filters;
    return { folder: this.folder.path, hidden, depth, names: pattern?.globs.names ?? [] };
  }

  /** A name that can be given back as `path`. */
  shown(file: string): string {
    return this.prefix + file;
  }

  /** Those of a walk's files that are in scope, in order. Many files times many globs is slow, so it yields. */
  async select({ files }: FoundFiles, depth = this.filters.depth ?? Infinity): Promise<string[]> {
    const { hidden, pattern } = this.filters;
    const inScope = (file: string) =>
      (hidden || !(file.startsWith('.') || file.includes('/.'))) &&
      (depth === Infinity || file.split('/').length <= depth) &&
      (!pattern || pattern.globs.matches(file, this.shown(file))) &&
      !this.searchFilter.hides(file);
    return (await filterInSlices(files, inScope, this.signal)).sort();
  }

  /** Those of a walk's files whose lines a search may show. */
  async searchable(found: FoundFiles): Promise<string[]> {
    return filterInSlices(
      await this.select(found),
      (file) => !this.searchFilter.hidesLines(file),
      this.signal,
    );
  }

  /** What was looked at, for the sentence that says nothing was found. */
  describe(): string {
    const { pattern, depth, hidden } = this.filters;
    const matching = pattern ? ` matching ${pattern.text}` : '';
    const deep = depth === undefined ? '' : ` to depth ${depth}`;
    const skipped = hidden ? 'Symlinks' : 'Hidden files (see include_hidden), symlinks';
    return `files${matching} under ${this.folder.address}${deep}. ${skipped} and what .gitignore lists were skipped`;
  }

  addNotes(builder: ResultBuilder, { stopped, caveat }: FoundFiles): void {
    if (stopped)
      builder.note('Cut off: the folder has too many files to walk whole. View a folder inside it.');
    for (const note of [...(caveat ? [caveat] : []), ...this.searchFilter.notes]) builder.note(note);
  }
}

/** As many of the first names as one command can be given. */
export function firstBatch(files: readonly string[]): string[] {
  let characters = 0;
  const end = files.findIndex((file) => (characters += file.length + 3) > MOST_NAME_CHARACTERS);
  return files.slice(0, end < 0 ? undefined : end);
}

/** A name with a line break in it must not pass for two rows. */
export function oneRow(name: string): string {
  return /\p{Cc}/u.test(name) ? JSON.stringify(name) : name;
}
