import { EventEmitter } from 'node:events';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { acceptedPart, needsAcceptance, restrict } from './acceptance';
import { acceptChange, editConfigText, type Change } from './config-edit';
import { ConfigFile } from './config-file';
import { isSameJson } from '../json/canonical';
import { valueAt, type KeyPath } from './jsonc';
import { combine, forFolders, withNothingAllowed } from './layering';
import { pendingConfig, unacceptedHelpers, type PendingConfig, type UnacceptedHelper } from './pending';
import { FileWatch } from '../state/file-watch';
import { workspaceConfigFile, type WorkspacePaths } from '../state/workspace-paths';
import { describeProblem, type ConfigProblem } from './problem';
import type { Config, Settings } from './schema/config';
import { readText, writeText } from './text-file';
import { inheritAcceptance, sameFileInOtherWorktrees } from './worktrees';

export type { PendingConfig } from './pending';
export { describeProblem, type ConfigProblem } from './problem';
export type Scope = 'user' | 'workspace';

const LOST =
  'This file is gone or empty. Its deny rules and other restrictions still apply, and its other settings do not. ' +
  'Restore it, or write {} in it to drop them.';

interface Options {
  paths: WorkspacePaths;
  /** Stands in for the workspace's files, and needs no acceptance. */
  trustedFile?: string;
}

/** The config in force. It follows its files, and emits `change` when any of its fields changes. */
export class LiveConfig extends EventEmitter<{ change: [] }> {
  current: Config = combine([]);
  problems: ConfigProblem[] = [];
  pending: PendingConfig[] = [];
  /** The user's file, then the workspace's, whether or not they exist. */
  readonly files: string[];
  private readonly user: ConfigFile;
  /** The main folder's first. */
  private readonly layers: ConfigFile[];
  /** For a layer in a linked git worktree: the same file in the repository's other worktrees. */
  private readonly counterparts: Map<ConfigFile, ConfigFile[]>;
  private readonly folders: readonly string[];
  private readonly trusted: boolean;
  private readonly watch: FileWatch;
  private isFresh = false;

  /** Rejects only for a `trustedFile` that is missing or broken. */
  static open(options: Options): Promise<LiveConfig> {
    return Promise.resolve().then(() => new LiveConfig(options));
  }

  /** For a command: it does not watch the files, so that the command acts on the config that it showed. */
  static read(options: Options): LiveConfig {
    const config = new LiveConfig(options);
    config.close();
    return config;
  }

  private constructor({ paths, trustedFile }: Options) {
    super();
    this.folders = paths.folders;
    this.trusted = trustedFile !== undefined;
    this.user = new ConfigFile(paths.userConfig, paths.home);
    this.layers =
      trustedFile === undefined
        ? paths.folders.map((folder) => new ConfigFile(workspaceConfigFile(folder), paths.home, folder))
        : [new ConfigFile(resolve(trustedFile), paths.home, paths.folders[0])];
    this.files = [this.user.path, ...this.layers.map(({ path }) => path)];
    if (trustedFile !== undefined) requireUsable(new ConfigFile(resolve(trustedFile), paths.home));
    const inheriting = this.trusted ? [] : this.layers;
    this.counterparts = new Map(inheriting.map((file) => [file, sameFileInOtherWorktrees(file, paths.home)]));
    // Acceptance may be given in another window, in another worktree, or in a terminal.
    const acceptanceFiles = [this.layers, ...this.counterparts.values()]
      .flat()
      .map((file) => file.acceptanceFile);
    this.watch = new FileWatch([...this.files, ...acceptanceFiles], () => this.reload());
    this.reload();
  }

  /** Catches up with the files on disk. Requests that were read together share one look at them. */
  refresh(): void {
    if (this.isFresh) return;
    this.isFresh = true;
    process.nextTick(() => (this.isFresh = false));
    this.watch.check();
  }

  /** Throws if the file no longer says what `pending` showed. */
  accept({ file: path, digest }: Pick<PendingConfig, 'file' | 'digest'>): void {
    this.reload();
    const file = this.layers.find((layer) => layer.path === path);
    const waiting = this.pending.find((pending) => pending.file === path);
    if (!file || !waiting) return;
    if (waiting.digest !== digest) {
      throw new Error(`${path} changed after it was shown, so nothing was accepted. Review it again.`);
    }
    file.saveAcceptance({ accepted: file.settings, settled: file.settings });
    this.reload();
  }

  /** The error in a file whose deny and ask rules are not known, as it has never been valid. */
  unreadRules(): string | undefined {
    const error = [this.user, ...this.layers].find((file) => file.hidesRules)?.error;
    return error && describeProblem(error);
  }

  unacceptedHelpers(): UnacceptedHelper[] {
    return this.layers
      .filter(({ path }) => this.pending.some(({ file }) => file === path))
      .flatMap(({ path, settings, acceptance }) => unacceptedHelpers(path, settings, acceptance));
  }

  folderOf(helper: string): string | undefined {
    return this.layerOf(helper)?.folder;
  }

  scopeOf(helper: string): Scope {
    return this.layerOf(helper) ? 'workspace' : 'user';
  }

  /** The file that new settings of a scope go to, and what it says now, accepted or not. */
  written(scope: Scope): { file: string; settings: Settings } {
    const { path, settings } = this.fileFor(scope, []);
    return { file: path, settings };
  }

  /** Sets one value for the user. Undefined removes it, and an index of -1 appends to a list. */
  edit(scope: Scope, path: KeyPath, value: unknown): Promise<void> {
    return Promise.resolve().then(() => this.editAll(scope, [{ path, value }]));
  }

  /** Makes several changes to one file, all or none. */
  editAll(scope: Scope, changes: readonly Change[]): void {
    this.reload();
    const file = this.fileFor(scope, changes[0]?.path ?? []);
    if (file.error) throw new Error(`Fix the config first. ${describeProblem(file.error)}`);
    if (this.lostFiles().includes(file)) throw new Error(`Fix the config first. ${file.path}: ${LOST}`);
    const { text, settings } = editConfigText(file.path, readText(file.path) ?? '', changes);
    writeText(file.path, text, { ownerOnly: scope === 'user' });
    if (scope === 'workspace' && !this.trusted) {
      // The edit must not accept anything else in the file. The second check, against no user config,
      // finds settings that need no consent only because they repeat the user's own.
      const hasUnaccepted = [this.user.settings, {}].some((base) =>
        needsAcceptance(base, file.settings, file.acceptance),
      );
      const whole = { accepted: settings, settled: settings };
      file.saveAcceptance(hasUnaccepted ? changes.reduce(acceptChange, file.acceptance) : whole);
    }
    this.reload();
  }

  close(): void {
    this.watch.close();
  }

  private reload(): void {
    const all = [this.user, ...this.layers];
    for (const file of all) file.refresh();
    const user = forFolders(this.user.settings, this.folders);
    const untrusted = this.trusted ? [] : this.layers;
    for (const [file, others] of this.counterparts) inheritAcceptance(file, others, user);
    const waiting = untrusted.filter((file) => needsAcceptance(user, file.settings, file.acceptance));
    const lost = this.lostFiles();
    for (const file of lost) file.warn(LOST);
    for (const file of [this.user, ...untrusted])
      if (![...waiting, ...lost].includes(file)) storeLastGood(file);

    const restrictions = [
      ...untrusted.map((file) => file.settings),
      ...waiting.map((file) => file.acceptance.settled),
      ...lost.map((file) => file.lastContent),
    ];
    const inForce = this.layers.map((file) => this.inForce(file)).reverse();
    const layered = restrict(combine([user, ...inForce]), restrictions);
    const current = all.some((file) => file.wasNeverValid) ? withNothingAllowed(layered) : layered;
    const pending = waiting.map((file) => pendingConfig(file.path, file.settings, file.acceptance, user));
    for (const file of all) this.addWarnings(file);
    const problems = all.flatMap((file) => file.problems);

    if (!isSameJson(current, this.current)) this.current = current;
    else if (isSameJson([pending, problems], [this.pending, this.problems])) return;
    this.pending = pending;
    this.problems = problems;
    this.emit('change');
  }

  /** The files that need no acceptance, and had restrictions when they were deleted or emptied. */
  private lostFiles(): ConfigFile[] {
    const files = [this.user, ...(this.trusted ? this.layers : [])];
    return files.filter((file) => file.blank && restrictsAnything(file.lastContent));
  }

  private addWarnings(file: ConfigFile): void {
    const failure = this.watch.failures.get(file.path);
    if (failure) file.warn(`Changes to this file need a restart, as it cannot be watched: ${failure}`);
    if (file === this.user) return;
    for (const name of Object.keys(this.inForce(file).mcpServers ?? {})) {
      const winner = this.layerOf(name);
      if (winner !== file)
        file.warn(`${winner?.path} also has a helper "${name}", which is used. Rename one.`);
    }
  }

  private inForce({ settings, acceptance }: ConfigFile): Settings {
    return this.trusted ? settings : acceptedPart(settings, acceptance.accepted);
  }

  private layerOf(helper: string): ConfigFile | undefined {
    const path = ['mcpServers', helper];
    return this.layers.find(
      (file) => valueAt(file.settings, path) && (this.trusted || valueAt(file.acceptance.accepted, path)),
    );
  }

  private fileFor(scope: Scope, [section, name]: KeyPath): ConfigFile {
    if (scope === 'user') return this.user;
    const layer = (section === 'mcpServers' ? this.layerOf(String(name)) : undefined) ?? this.layers[0];
    if (!layer) throw new Error("There is no workspace folder here. Use the user's config instead.");
    return layer;
  }
}

function restrictsAnything(settings: Settings): boolean {
  const defaults = combine([]);
  return !isSameJson(restrict(defaults, [settings]), defaults);
}

function requireUsable(file: ConfigFile): void {
  if (!existsSync(file.path)) throw new Error(`The config ${file.path} does not exist.`);
  file.refresh();
  if (file.error) throw new Error(describeProblem(file.error));
}

/** Stores a valid file's settings for a later start that finds it broken, and ends consent to what it dropped. */
function storeLastGood(file: ConfigFile): void {
  if (file.error) return;
  const { accepted } = file.acceptance;
  try {
    file.saveAcceptance({
      accepted: file.blank ? accepted : acceptedPart(file.settings, accepted),
      settled: file.settings,
    });
  } catch (error) {
    file.warn(`No copy of this config could be kept: ${(error as Error).message}`);
  }
}
