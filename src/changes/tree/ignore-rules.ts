import { dirname, join, relative, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { Disk } from '../../bash/disk';
import { findRepository, repositoryAt, type Repository } from '../../bash/git/repository';
import { ignoresCase } from '../../fs/paths';
import { contentId } from '../version';
import { excludesFile, trackedDespitePatterns } from './git';

/** Outside a repository nobody has written a .gitignore, and these would be most of the files. */
const WITHOUT_REPOSITORY = ['node_modules/', '__pycache__/', '.venv/'];
const MAX_PATTERN_FILE_BYTES = 1024 * 1024;

/** What is ignored in one folder and below it, by gitignore(5). */
export class IgnoreRules {
  /** The same for equal rules, in any host. */
  readonly key: string;
  private matcher: Ignore | undefined;

  constructor(
    /** The top of the repository, or the workspace folder. Patterns are relative to it. */
    private readonly top: string,
    private readonly patterns: readonly string[],
    /** Files that git tracks although they match, and the folders above them. */
    private readonly tracked: ReadonlySet<string> = new Set(),
    key = JSON.stringify([patterns, [...tracked]]),
  ) {
    this.key = contentId(Buffer.from(key));
  }

  /** Adds the .gitignore of a folder, if it has one. */
  within(folder: string): IgnoreRules {
    const lines = patternsIn(join(folder, '.gitignore'));
    if (lines.length === 0) return this;
    const prefix = this.relative(folder).replace(/[\\*?[\]]/g, '\\$&');
    const added = prefix ? lines.map((line) => rebase(line, prefix)) : lines;
    return new IgnoreRules(this.top, [...this.patterns, ...added], this.tracked, this.key + added.join('\n'));
  }

  ignores(path: string, isFolder: boolean): boolean {
    if (this.patterns.length === 0 || path === this.top) return false;
    const name = this.relative(path);
    if (this.tracked.has(name)) return false;
    this.matcher ??= ignore({ ignorecase: ignoresCase(), allowRelativePaths: true }).add(this.patterns);
    return this.matcher.ignores(isFolder ? `${name}/` : name);
  }

  private relative(path: string): string {
    const name = path.slice(this.top.length + (this.top.endsWith(sep) ? 0 : 1));
    return sep === '/' ? name : name.replaceAll(sep, '/');
  }
}

function patternsIn(file: string): string[] {
  const text = new Disk().read(file, MAX_PATTERN_FILE_BYTES)?.toString() ?? '';
  const lines = text.replace(/^\uFEFF/, '').split(/\r?\n/);
  return lines.filter((line) => line.trim() !== '' && !line.startsWith('#'));
}

/** Rewrites a pattern of a nested .gitignore as the top one would spell it. */
function rebase(line: string, prefix: string): string {
  const negation = line.startsWith('!') ? '!' : '';
  const pattern = line.slice(negation.length);
  const isAnchored = pattern.trimEnd().slice(0, -1).includes('/');
  return `${negation}/${prefix}/${isAnchored ? pattern.replace(/^\//, '') : `**/${pattern}`}`;
}

interface RepositoryFacts {
  readonly excludesFile: string;
  tracked: Set<string>;
  indexStamp: number | undefined;
}

/** Gives the rules at the top of a repository or a workspace. It remembers what it had to ask git. */
export class TopRules {
  private readonly known = new Map<string, RepositoryFacts>();

  /** The repositories that were met. */
  get repositories(): string[] {
    return [...this.known.keys()];
  }

  /** The rules that reach a workspace folder from above. */
  async above(folder: string): Promise<IgnoreRules> {
    const repository = findRepository(folder, new Disk());
    const alone = new IgnoreRules(folder, WITHOUT_REPOSITORY);
    if (!repository || repository.irregular || repository.root === folder) return alone;
    let rules = await this.of(repository);
    let current = repository.root;
    for (const name of relative(current, folder).split(sep)) {
      rules = rules.within(current);
      current = join(current, name);
    }
    // As in a home folder whose repository of dotfiles ignores everything else.
    return rules.ignores(folder, true) ? alone : rules;
  }

  /** For a folder that holds `.git`: the rules above it end there. */
  at(folder: string): Promise<IgnoreRules> | undefined {
    const repository = repositoryAt(folder, new Disk());
    return repository && !repository.irregular ? this.of(repository) : undefined;
  }

  private async of({ root, gitFolder, commonFolder }: Repository): Promise<IgnoreRules> {
    const indexStamp = new Disk().lstat(join(gitFolder, 'index'))?.mtimeMs;
    let facts = this.known.get(root);
    if (!facts) {
      const [file, tracked] = await Promise.all([excludesFile(root), trackedIn(root)]);
      this.known.set(root, (facts = { excludesFile: file, tracked, indexStamp }));
    } else if (facts.indexStamp !== indexStamp) {
      // Nearly every git command rewrites the index, and hardly any changes this, so no call waits for it.
      const stale = Object.assign(facts, { indexStamp });
      void trackedIn(root).then((tracked) => (stale.tracked = tracked));
    }
    const patterns = [facts.excludesFile, join(commonFolder, 'info', 'exclude')].flatMap(patternsIn);
    return new IgnoreRules(root, patterns, facts.tracked);
  }
}

async function trackedIn(repository: string): Promise<Set<string>> {
  const names = new Set<string>();
  for (const file of await trackedDespitePatterns(repository))
    for (let name = file; name !== '.' && !names.has(name); name = dirname(name)) names.add(name);
  return names;
}
