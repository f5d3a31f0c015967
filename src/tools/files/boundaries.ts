import { relative, sep } from 'node:path';
import { isInside, isSamePath } from '../../fs/paths';
import type { SessionLimits } from '../../agents/rules/session-limits';
import type { Session } from '../../contracts/session';
import { resolveLinks } from '../../fs/real-path';
import type { WorkspacePaths } from '../../state/workspace-paths';
import type { Config } from '../../config/schema/config';
import { CompiledRules, type CompiledRule } from '../../config/compiled-rules';
import { VIEW } from '../../config/tool-patterns';
import type { TouchedPath } from '../../contracts/tool';
import { isCredentialFile, namesCredentialFile } from './credential-files';
import type { PathInfo } from './disk/disk';
import { protectedKindOf } from './protected-files';

const WORKSPACE_CONFIG = /[\\/]\.vscode[\\/]callkeeper\.json$/i;

export interface Placement {
  readonly place: TouchedPath['place'];
  /** In the state folder, where secrets, keys and tokens are. No result may show what it holds. */
  readonly sealed: boolean;
}

/** What a search of a folder must leave out, since only the folder itself was approved. */
export interface SearchFilter {
  hides(file: string): boolean;
  /** A credential file is listed, but a search of the folder does not show its lines. */
  hidesLines(file: string): boolean;
  /** The same whatever was found, so that it tells nothing about the files left out. */
  readonly notes: readonly string[];
}

type PathRule = CompiledRule & Required<Pick<CompiledRule, 'path' | 'glob'>>;

interface Options {
  readonly paths: WorkspacePaths;
  readonly config: () => Config;
  /** Every file that the config is read from, whether or not it exists. */
  readonly configFiles: () => string[];
  readonly agentLimits: SessionLimits;
}

/** Judges where a path lies. An SSH host may be this very machine, so its paths are judged too. */
export class Boundaries {
  constructor(private readonly options: Options) {}

  async judge(
    entry: Pick<PathInfo, 'path' | 'named'>,
    access: TouchedPath['access'],
    isRemote: boolean,
  ): Promise<Placement> {
    const { paths, configFiles } = this.options;
    const names = [entry.path, entry.named];
    const home = await resolveLinks(paths.home);
    if (names.some((name) => isInside(home, name) || isInside(paths.home, name))) {
      return { place: 'guarded', sealed: entry.path !== (await resolveLinks(paths.userConfig)) };
    }
    if (access === 'write') {
      const configs = await Promise.all(
        [paths.userConfig, ...configFiles()].map((file) => resolveLinks(file)),
      );
      if (
        configs.some((file) => isSamePath(file, entry.path)) ||
        names.some((name) => WORKSPACE_CONFIG.test(name))
      ) {
        return { place: 'guarded', sealed: false };
      }
    }
    const inside = !isRemote && paths.folders.some((folder) => isInside(folder, entry.path));
    return { place: inside ? 'workspace' : 'outside', sealed: false };
  }

  /** Whether approval would be stricter with where an address really leads than it was with the address. */
  isStricter(judged: string, real: string, access: TouchedPath['access']): boolean {
    if (access === 'write' && protectedKindOf(real) && !protectedKindOf(judged)) return true;
    return this.pathRules().some(({ decision, path: covers }) =>
      decision === 'allow' ? covers(judged) && !covers(real) : covers(real) && !covers(judged),
    );
  }

  /** `address` is the folder as rules see it, and `path` is where it is on its own machine. */
  async searchFilter(
    { address, path }: { address: string; path: string },
    session: Session,
  ): Promise<SearchFilter> {
    const { paths, config } = this.options;
    const home = await resolveLinks(paths.home);
    const homePrefix = isInside(path, home) ? `${relative(path, home).replaceAll(sep, '/')}/` : undefined;
    const fallback = config().approvals.default;
    const viewRules = this.viewRules();
    // A rule that covers the folder itself was applied when the call was approved.
    const rules = this.keptFrom(session, viewRules).filter((covers) => !covers(address));
    const credentialRules = viewRules.filter(
      ({ decision, glob }) => decision === 'allow' && namesCredentialFile(glob),
    );
    const base = address.replace(/[\\/]$/, '') + (address === path ? sep : '/');
    return {
      hides: (file) =>
        (homePrefix !== undefined && file.startsWith(homePrefix)) ||
        rules.some((covers) => covers(base + file)),
      hidesLines: (file) =>
        fallback !== 'allow' &&
        isCredentialFile(base + file) &&
        !credentialRules.some(({ path: covers }) => covers(base + file)),
      notes: [
        ...(homePrefix === undefined ? [] : ["Callkeeper's state folder is left out."]),
        ...(rules.length === 0 ? [] : ['Files that an approval rule denies or asks about are left out.']),
      ],
    };
  }

  /** Whether a rule, the user's or the agent's own, denies or asks about reading this local file. */
  async keepsFrom(session: Session, file: string): Promise<boolean> {
    const names = [file, await resolveLinks(file).catch(() => file)];
    return this.keptFrom(session, this.viewRules()).some((covers) => names.some(covers));
  }

  private keptFrom(session: Session, rules: readonly PathRule[]) {
    const restricting = rules.flatMap(({ decision, path }) => (decision === 'allow' ? [] : path));
    return [...restricting, ...this.options.agentLimits.keptFromReading(session)];
  }

  private viewRules(): PathRule[] {
    return this.pathRules().filter(
      ({ command, writesOnly, appliesTo }) => !command && !writesOnly && appliesTo(VIEW),
    );
  }

  private pathRules(): PathRule[] {
    const { paths, config } = this.options;
    const rules = new CompiledRules(config(), paths.folders).current();
    return rules.filter((rule): rule is PathRule => rule.path !== undefined);
  }
}
