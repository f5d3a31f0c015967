import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isTable, valueAt, type KeyPath } from '../../config/jsonc';
import { cachedRead } from '../../state/cached-read';
import { parseAgentFile, readAgentFile } from '../agent-file';

/** One parsed settings file. A file that does not exist has no settings. */
export interface Settings {
  readonly source: string;
  readonly at: (...path: KeyPath) => unknown;
  /** A list of strings, or a single one. */
  readonly strings: (...path: KeyPath) => string[];
}

/** Reads an agent's settings once, and keeps track of what it could not read and of what has changed since. */
export class SettingsReader {
  /** Why some of the agent's rules are not known. */
  readonly problems: string[] = [];
  private readonly watched: (() => boolean)[] = [];

  hasChanged(): boolean {
    return this.watched.some((hasChanged) => hasChanged());
  }

  text(file: string): string {
    this.watch(file);
    return this.attempt(() => readAgentFile(file)) ?? '';
  }

  file(file: string): Settings {
    return this.parse(file, this.text(file));
  }

  /** TOML if `source` ends in `.toml`, and otherwise JSON with comments. */
  parse(source: string, text: string): Settings {
    const value = text === '' ? {} : (this.attempt(() => parseAgentFile(source, text).value) ?? {});
    if (!isTable(value)) this.problems.push(`${source} does not hold an object.`);
    const at = (...path: KeyPath) => valueAt(value, path);
    const strings = (...path: KeyPath) => {
      const items = [at(...path) ?? []].flat();
      const texts = items.filter((item) => typeof item === 'string');
      if (texts.length < items.length) this.problems.push(`${source}: ${path.join('.')} must list strings.`);
      return texts;
    };
    return { source, at, strings };
  }

  /** In the order of their names. */
  filesIn(folder: string, ending: string): string[] {
    this.watch(folder);
    const names = this.attempt(() => readdirSync(folder)) ?? [];
    return names.flatMap((name) => (name.endsWith(ending) ? join(folder, name) : [])).sort();
  }

  private watch(path: string): void {
    let readings = 0;
    const watched = cachedRead(path, () => ++readings, 0, 0);
    const first = watched();
    this.watched.push(() => watched() !== first);
  }

  private attempt<Value>(read: () => Value): Value | undefined {
    try {
      return read();
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      if (code !== 'ENOENT' && code !== 'ENOTDIR') this.problems.push(message);
      return undefined;
    }
  }
}
