import { join } from 'node:path';
import * as z from 'zod';
import type { WorkspacePaths } from '../../state/workspace-paths';
import { JsonFileStore } from '../../state/json-file-store';
import { evidenceSchema } from '../../health/evidence';
import type { ToolDefinition } from '../../contracts/tool';
import { WORKSPACE_STORES } from '../../state/stores';
import { digestOf } from '../../json/digest';
import { orNothing } from '../../errors/caught';

export const LIST_KINDS = ['tools', 'prompts', 'resources'] as const;
export type ListKind = (typeof LIST_KINDS)[number];

const named = z.looseObject({ name: z.string() });

const catalogSchema = z.object({
  /** A digest of the launch settings under which it was read. */
  fingerprint: z.string(),
  era: z.enum(['legacy', 'modern']).optional(),
  instructions: z.string().optional(),
  tools: z.array(named).transform((tools) => tools as ToolDefinition[]),
  prompts: z.array(named),
  resources: z.array(named.extend({ uri: z.string() })),
  templates: z.array(named.extend({ uriTemplate: z.string() })),
  /** Why each entry that the helper listed, and that is not here, was left out. */
  omissions: z.array(z.string()),
  /** Absent until the helper's tools have been asked for. */
  evidence: evidenceSchema.shape.catalog,
});

/** What is known of a helper without starting it. */
export type HelperCatalog = z.infer<typeof catalogSchema>;

export function emptyCatalog(fingerprint: string): HelperCatalog {
  return { fingerprint, tools: [], prompts: [], resources: [], templates: [], omissions: [] };
}

/** `tools` are in order of name. */
export function catalogHash(tools: readonly ToolDefinition[]): string {
  return digestOf(tools.map(({ name, inputSchema, outputSchema }) => ({ name, inputSchema, outputSchema })));
}

/** Catalogs on disk. It is only a cache: what cannot be read or written is asked of the helper again. */
export class CatalogCache {
  private readonly store: JsonFileStore<HelperCatalog>;

  constructor(paths: Pick<WorkspacePaths, 'state'>) {
    this.store = new JsonFileStore(join(paths.state, WORKSPACE_STORES.catalogs), catalogSchema);
  }

  load(helper: string, fingerprint: string): HelperCatalog {
    const cached = this.store.getIfReadable(helper);
    return cached?.fingerprint === fingerprint ? cached : emptyCatalog(fingerprint);
  }

  save(helper: string, catalog: HelperCatalog): void {
    orNothing(() => this.store.set(helper, catalog, { fsync: false }));
  }
}
