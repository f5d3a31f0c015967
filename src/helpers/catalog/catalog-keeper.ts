import { isDeepStrictEqual } from 'node:util';
import type { Config } from '../../config/schema/config';
import type { CatalogEvidence } from '../../health/evidence';
import type { SchemaChecker } from '../../patterns/schema-checker';
import type { Redactor } from '../../secrets/redaction';
import type { ToolDefinition } from '../../contracts/tool';
import { catalogHash, type HelperCatalog, type ListKind } from './catalog';
import type { Connection } from '../client/connection';
import type { ListResult, ListName } from './listing';
import { within } from '../../async/waiting';

const CHANGES_KEPT = 10;
const MOST_WAITERS = 256;
/** An incomplete list is read once more. After a second failure, the user must restart the helper. */
const ATTEMPTS = 2;
const SLOW_LIST_MS = 2000;

interface KeeperOptions {
  readonly cached: HelperCatalog;
  readonly limits: () => Config['limits'];
  readonly seconds: () => number;
  readonly redactor: Redactor;
  readonly schemas: SchemaChecker;
  readonly note: (text: string) => void;
  /** `kind` is given if what agents are offered has changed. */
  readonly onChange: (kind?: ListKind) => void;
}

/** Holds a helper's catalog, and the evidence of whether it is complete and up to date. */
export class CatalogKeeper {
  catalog: HelperCatalog;
  private waiters: ((evidence: CatalogEvidence) => void)[] = [];

  constructor(private readonly options: KeeperOptions) {
    this.catalog = options.cached;
  }

  update(patch: Partial<HelperCatalog>, kind?: ListKind): void {
    this.catalog = { ...this.catalog, ...patch };
    this.options.onChange(kind);
  }

  /** The helper says that its tools have changed. */
  noteChange(): void {
    const { evidence } = this.catalog;
    if (!evidence) return;
    const wasFresh = isFresh(evidence);
    const changes = [...evidence.changes, { at: Date.now(), refreshed: false }].slice(-CHANGES_KEPT);
    this.catalog = { ...this.catalog, evidence: { ...evidence, changes } };
    if (wasFresh) this.options.onChange();
  }

  /** Calls `waiter` once the catalog is up to date, so that a call that ran on a stale one can record it. */
  whenFresh(waiter: (evidence: CatalogEvidence) => void): void {
    const { evidence } = this.catalog;
    if (evidence && isFresh(evidence)) waiter(evidence);
    else this.waiters = [...this.waiters, waiter].slice(-MOST_WAITERS);
  }

  /** Waits for the tools, and briefly for the other lists. Those that come later are announced as changes. */
  async readAll(connection: Connection): Promise<void> {
    const others = Promise.all([this.read(connection, 'prompts'), this.read(connection, 'resources')]);
    await this.read(connection, 'tools');
    await within(SLOW_LIST_MS, others);
  }

  async read(connection: Connection, kind: ListKind): Promise<void> {
    if (kind === 'tools') await this.readTools(connection);
    else if (kind === 'prompts') await this.readOther(connection, 'prompts');
    else
      await Promise.all([this.readOther(connection, 'resources'), this.readOther(connection, 'templates')]);
  }

  private async list(connection: Connection, name: ListName): Promise<ListResult> {
    const { limits, seconds, note } = this.options;
    const { readList, dropUnusableSchemas } = await import('./listing');
    const listing = await readList(connection, name, { limits: limits(), seconds: seconds() });
    if (name === 'tools') await dropUnusableSchemas(listing, this.catalog.tools, this.options.schemas);
    for (const omission of listing.omissions) note(omission);
    if (listing.problem) note(`Its list of ${name} is incomplete. ${listing.problem}`);
    return listing;
  }

  private async readOther(connection: Connection, name: Exclude<ListName, 'tools'>): Promise<void> {
    const kind = name === 'templates' ? 'resources' : name;
    const { entries, problem } = await this.list(connection, name);
    if (problem && entries.size === 0) return;
    const fresh = this.options.redactor.known([...entries.values()]);
    if (!isDeepStrictEqual(fresh, this.catalog[name])) this.update({ [name]: fresh }, kind);
  }

  private async readTools(connection: Connection): Promise<void> {
    for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
      const covered = new Set(this.catalog.evidence?.changes);
      const listing = await this.list(connection, 'tools');
      // The read failed because the helper ended, so its list is not marked incomplete.
      if (listing.problem && connection.rpc.closedBy) return;
      this.acceptTools(listing, covered, attempt);
      if (!listing.problem) return;
    }
  }

  private acceptTools(listing: ListResult, covered: Set<unknown>, attempt: number): void {
    const { entries, omissions, pages, problem } = listing;
    const complete = problem === undefined;
    const known = new Map(this.catalog.tools.map((tool) => [tool.name, tool]));
    // A tool missing from an incomplete list may only be on a page that was not read.
    const byName = new Map(complete ? [] : known);
    for (const tool of this.options.redactor.known([...entries.values()]) as ToolDefinition[]) {
      const same = known.get(tool.name);
      byName.set(tool.name, same && isDeepStrictEqual(same, tool) ? same : tool);
    }
    const tools = [...byName.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
    const changed = tools.length !== known.size || tools.some((tool) => known.get(tool.name) !== tool);
    const evidence: CatalogEvidence = {
      complete,
      hash: catalogHash(tools),
      tools: tools.length,
      pages,
      refreshed_at: Date.now(),
      changes: (this.catalog.evidence?.changes ?? []).map((change) =>
        complete && covered.has(change) ? { ...change, refreshed: true } : change,
      ),
      failed_refreshes: complete ? 0 : attempt,
    };
    const notes = this.options.redactor.value(problem ? [problem, ...omissions] : omissions);
    this.update({ evidence, omissions: notes, ...(changed && { tools }) }, changed ? 'tools' : undefined);
    if (isFresh(evidence)) for (const waiter of this.waiters.splice(0)) waiter(evidence);
  }
}

export function isFresh({ complete, changes }: CatalogEvidence): boolean {
  return complete && changes.every(({ refreshed }) => refreshed);
}
