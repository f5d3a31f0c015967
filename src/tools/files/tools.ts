import type { WorkspacePaths } from '../../state/workspace-paths';
import type { ChangeStore } from '../../changes/store/change-store';
import type { Config } from '../../config/schema/config';
import type { Processes } from '../../processes/processes';
import type { Dispatch, Tool } from '../../contracts/tool';
import type { Workdirs } from '../workdirs';
import type { Boundaries } from './boundaries';
import { Disks } from './disk/disks';
import { batchEditTool } from './edit/batch-edit-tool';
import { Edits } from './edit/edits';
import { extractLinesTool } from './edit/extract-lines-tool';
import { LostWrites } from './edit/lost-writes';
import { textEditorTool } from './edit/text-editor-tool';
import { UndoCopies } from './edit/undo-copies';
import { Locator } from './locator';
import { SeenLinesStore } from './seen-lines-store';
import { viewTool } from './view/view-tool';
import { workdirTool } from './workdir-tool';

export interface FileToolsOptions {
  readonly paths: WorkspacePaths;
  readonly config: () => Config;
  readonly boundaries: Boundaries;
  readonly store: ChangeStore;
  readonly processes: Processes;
  readonly workdirs: Workdirs;
  /** The path of a ripgrep binary. */
  readonly ripgrep: () => Promise<string>;
  /** Whether the editor has unsaved changes to the file at this path. */
  readonly isUnsaved: (path: string) => boolean;
}

/** The built-in file tools of one host. */
export class FileTools {
  readonly tools: Tool[];
  readonly edits: Edits;
  private readonly seenLines: SeenLinesStore;
  private readonly disks: Disks;
  private readonly lostWrites: LostWrites;
  private readonly workdirs: Workdirs;

  constructor({
    paths,
    config,
    boundaries,
    store,
    processes,
    workdirs,
    ripgrep,
    isUnsaved,
  }: FileToolsOptions) {
    this.workdirs = workdirs;
    this.seenLines = new SeenLinesStore(paths);
    this.disks = new Disks(paths.folders, processes, config, ripgrep);
    const locator = new Locator({ disks: this.disks, boundaries, workdirs, config, isUnsaved });
    const copies = new UndoCopies(store);
    this.lostWrites = new LostWrites(this.disks, copies);
    this.edits = new Edits(config, locator, this.seenLines, this.lostWrites, copies);
    this.tools = [
      viewTool({ config, locator, boundaries, seenLines: this.seenLines }),
      textEditorTool(this.edits, copies),
      batchEditTool(this.edits),
      extractLinesTool(this.edits),
      workdirTool(locator, workdirs),
    ];
  }

  /** Reads back an edit whose effect an earlier host left unknown. Any other call is ignored. */
  settle(callId: string, report: Dispatch['late']): void {
    this.lostWrites.settle(callId, report);
  }

  endSession(sessionId: string): void {
    this.seenLines.forget(sessionId);
    this.workdirs.forget(sessionId);
  }

  close(): Promise<void> {
    this.seenLines.save();
    return this.disks.close();
  }
}
