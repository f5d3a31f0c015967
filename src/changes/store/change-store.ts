import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { Config } from '../../config/schema/config';
import { messageOf, orNothing } from '../../errors/caught';
import { isMissing } from '../../fs/missing';
import { Sealer } from '../../secrets/sealer';
import { WORKSPACE_STORES } from '../../state/stores';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { sha256 } from '../../text/sha256';
import { changeSetSchema, type ChangeSet } from '../change-set';
import { contentId, packsOf, type Version } from '../version';
import { BoundedFolder } from './bounded-folder';
import { Contents, type PutOptions } from './contents';
import { openOldCopy } from './old-copies';
import { openJson, sealInSlices, sealJson } from './sealed-json';

/** What a change set's file name tells, so that one is found without opening the others. */
interface Listing {
  readonly name: string;
  readonly at: number;
  /** For an edit, a hash of its file's address. */
  readonly path: string;
  readonly callId: string;
  /** These three are absent from an undo copy of release 0.1.0. */
  readonly session?: string;
  readonly kind?: string;
  readonly state?: string;
}

const NAME = /^(\d+)\.([\w-]+)\.([\w-]+)\.(?:json|(\w+)\.(\w+)\.(open|done))$/;
const FEW_STEPS = 1000;
const tagOf = (text: string) => sha256(text).slice(0, 24);

function nameOf({ callId, sessionId, kind, steps, isOpen }: ChangeSet): string {
  const last = steps.at(-1);
  const path = kind === 'edit' && last ? tagOf(last.path) : '-';
  return [Date.now(), path, callId, tagOf(sessionId), kind, isOpen ? 'open' : 'done'].join('.');
}

/** What each recent call did to files, and those files' bytes. Any process may read it, and the host writes it. */
export class ChangeStore {
  readonly folder: BoundedFolder;
  readonly contents: Contents;
  readonly sealer: Sealer;
  /** The names that this host saved sets under, by call, which spares it listing the folder. */
  private readonly saved = new LRUCache<string, string>({ max: 1000 });
  /** The latest version that was kept of each path, as the base of a delta. */
  private readonly bases = new LRUCache<string, Version>({ max: 1000 });
  private lastTime = 0;

  constructor(paths: Pick<WorkspacePaths, 'home' | 'state'>, config: () => Config) {
    this.folder = new BoundedFolder(join(paths.state, WORKSPACE_STORES.undoCopies), () => config().limits);
    this.sealer = new Sealer(paths.home);
    this.contents = new Contents(this.folder, this.sealer);
  }

  /** The time, but above every earlier one, so that steps sort in the order in which they were seen. */
  now(): number {
    return (this.lastTime = Math.max(this.lastTime + 0.001, Date.now()));
  }

  /** Stores a file's bytes. Throws if the store or the disk is full. */
  async keep(path: string, bytes: Buffer, options: PutOptions = {}): Promise<Version> {
    const id = contentId(bytes);
    const copy = await this.contents.put(bytes, id, {
      ...options,
      base: this.bases.get(path) ?? options.base,
    });
    const version: Version = { kind: 'file', size: bytes.length, id, copy };
    this.bases.set(path, version);
    return version;
  }

  /** Replaces what was saved for the same call. */
  save(set: ChangeSet, sealed = sealJson(this.sealer, set)): void {
    const [name, packs] = [nameOf(set), this.touchPacks(set)];
    this.folder.replace(name, sealed);
    this.noteSaved(set, name, packs);
  }

  /** It and its contents then outlast a power cut. */
  async saveDurably(set: ChangeSet): Promise<void> {
    const [name, packs] = [nameOf(set), this.touchPacks(set)];
    for (const pack of packs) await this.folder.sync(pack);
    await this.folder.replaceDurably(name, await sealInSlices(this.sealer, set));
    this.noteSaved(set, name, packs);
  }

  /** Returns a note for the call's record if it fails. */
  async saveOrNote(set: ChangeSet): Promise<string | undefined> {
    try {
      // A few steps are saved in this very turn, and many must not block it.
      this.save(set, set.steps.length > FEW_STEPS ? await sealInSlices(this.sealer, set) : undefined);
      return undefined;
    } catch (error) {
      orNothing(() => this.delete(set.callId));
      return `Its changes could not be stored, so they cannot be shown or undone: ${messageOf(error)}.`;
    }
  }

  delete(callId: string): void {
    const name = this.saved.get(callId) ?? this.listingOf(callId)?.name;
    if (name) this.folder.remove(name);
    this.saved.delete(callId);
  }

  /** What this host saved for a call that has just run. */
  justSaved(callId: string): ChangeSet | undefined {
    const name = this.saved.get(callId);
    return name === undefined ? undefined : orNothing(() => this.open({ name, at: 0 }));
  }

  /** Throws, with the cause, if it is there but cannot be read. */
  ofCall(callId: string): ChangeSet | undefined {
    const listing = this.listingOf(callId);
    return listing && this.open(listing);
  }

  ofCalls(callIds: ReadonlySet<string>): Map<string, ChangeSet> {
    return new Map(this.readable(({ callId }) => callIds.has(callId)).map((set) => [set.callId, set]));
  }

  /** The calls of the file tools, and undos. */
  editIds(): Set<string> {
    return new Set(this.list().flatMap(({ callId, kind }) => (kind === 'call' ? [] : callId)));
  }

  callIds(): Set<string> {
    return new Set(this.list().map(({ callId }) => callId));
  }

  /** Oldest first, like all lists here. */
  ofSession(sessionId: string): ChangeSet[] {
    const tag = tagOf(sessionId);
    return this.where(({ session = tag }) => session === tag).filter((set) => set.sessionId === sessionId);
  }

  /** The file tools' edits of one file, newest first. Each is opened only when it is reached. */
  *editsOf(address: string): Generator<ChangeSet> {
    const tag = tagOf(address);
    for (const listing of this.list().reverse()) {
      const set = listing.path === tag && (listing.kind ?? 'edit') === 'edit' && this.open(listing);
      if (set && set.kind === 'edit') yield set;
    }
  }

  undos(): ChangeSet[] {
    return this.readable(({ kind = 'undo' }) => kind === 'undo').filter(({ kind }) => kind === 'undo');
  }

  savedSince(time: number): ChangeSet[] {
    return this.readable(({ at, state }) => at >= time && state === 'done');
  }

  /** The sets that earlier hosts left open. Saving or deleting one of them here replaces it. */
  takeOverOpen(): ChangeSet[] {
    const isOpen = ({ state }: Listing) => state === 'open';
    for (const { callId, name } of this.list().filter(isOpen)) this.saved.set(callId, name);
    return this.readable(isOpen);
  }

  private touchPacks({ steps }: ChangeSet): Set<string> {
    const packs = new Set(steps.flatMap(({ before, after }) => [...packsOf(before), ...packsOf(after)]));
    for (const pack of packs) this.folder.touch(pack);
    return packs;
  }

  private noteSaved({ callId }: ChangeSet, name: string, packs: ReadonlySet<string>): void {
    const earlier = this.saved.get(callId);
    if (earlier && earlier !== name) this.folder.remove(earlier);
    this.saved.set(callId, name);
    // A pack must be removed after the sets that need it, and never before.
    for (const pack of packs) this.folder.touch(pack);
  }

  private where(test: (listing: Listing) => boolean): ChangeSet[] {
    return this.list().flatMap((listing) => (test(listing) && this.open(listing)) || []);
  }

  private readable(test: (listing: Listing) => boolean): ChangeSet[] {
    return this.list().flatMap((listing) => (test(listing) && orNothing(() => this.open(listing))) || []);
  }

  private listingOf(callId: string): Listing | undefined {
    const names = this.folder.names().filter((name) => name.includes(callId));
    return this.list(names).find((each) => each.callId === callId);
  }

  private list(names = this.folder.names()): Listing[] {
    const listings = names.flatMap((name): Listing[] => {
      const [, at, path, callId, session, kind, state] = NAME.exec(name) ?? [];
      return path && callId ? [{ name, at: Number(at), path, callId, session, kind, state }] : [];
    });
    listings.sort((a, b) => a.at - b.at);
    // A host that died while it replaced a set left both files.
    return [...new Map(listings.map((listing) => [listing.callId, listing])).values()];
  }

  private open({ name, at }: Pick<Listing, 'name' | 'at'>): ChangeSet | undefined {
    const file = this.folder.file(name);
    try {
      const bytes = readFileSync(file);
      if (name.endsWith('.json')) return openOldCopy(this.sealer, bytes, at);
      return changeSetSchema.parse(openJson(this.sealer, bytes));
    } catch (cause) {
      if (isMissing(cause)) return undefined;
      throw new Error(`The undo copy ${file} cannot be read. ${messageOf(cause)}`, { cause });
    }
  }
}
