import { join } from 'node:path';
import * as z from 'zod';
import { SealedFileStore } from '../../secrets/sealed-file-store';
import { WORKSPACE_STORES } from '../../state/stores';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { callKeySchema } from './pending-native-call';

const storedSchema = z.object({ key: callKeySchema, label: z.string(), folder: z.string() });

export type CommandStore = SealedFileStore<z.infer<typeof storedSchema>>;

/** The native commands that have been let run and have not ended, by call id. */
export function commandStore({ state, home }: WorkspacePaths): CommandStore {
  return new SealedFileStore(join(state, WORKSPACE_STORES.nativeCalls), storedSchema, home);
}
