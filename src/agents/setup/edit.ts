import type { Change } from '../../config/config-edit';
import type { KeyPath, Table } from '../../config/jsonc';

/** Sets a value, or removes it. */
export interface ValueEdit extends Change {
  /** What the user adds to the file later depends on it, so an undo takes it only from an unchanged file. */
  stays?: true;
}

/** Puts a name into a list, or takes it out. */
export interface ItemEdit {
  path: KeyPath;
  item: string;
  present: boolean;
}

/** Makes Callkeeper's entries in one event's list of hooks exactly these, and leaves the others. */
export interface HooksEdit {
  list: KeyPath;
  hooks: Table[];
  /** Leaves an empty group where ours was, for an agent that knows the hooks after it by their position. */
  keepsPositions?: boolean;
}

/** Writes a file that is wholly Callkeeper's. No text removes it. */
export interface WholeFileEdit {
  text: string | undefined;
}

/** One change to an agent's file. */
export type AgentFileEdit = ValueEdit | ItemEdit | HooksEdit | WholeFileEdit;

export type PlacedEdit = AgentFileEdit & { file: string };
