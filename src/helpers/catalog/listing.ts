import { specTypeSchemas } from '@modelcontextprotocol/client';
import type { Config } from '../../config/schema/config';
import type { ToolDefinition } from '../../contracts/tool';
import type { Connection } from '../client/connection';
import { asFault, clip, describeFault } from '../client/fault';
import { asJson, asString, hasLoneSurrogate, isJson, withoutNulls, type Json } from '../../json/values';
import { widenOutputSchema } from './output-schema';
import { paramHeadersOf } from '../client/param-headers';
import type { SchemaChecker } from '../../patterns/schema-checker';
import { RPC } from '../../mcp/error-codes';
import { roundNumbers } from '../../json/exact-number';
import { repairTool } from './tool-repair';

const MOST_OMISSIONS = 50;

const LISTS = {
  tools: { method: 'tools/list', field: 'tools', key: 'name', type: 'Tool' },
  prompts: { method: 'prompts/list', field: 'prompts', key: 'name', type: 'Prompt' },
  resources: { method: 'resources/list', field: 'resources', key: 'uri', type: 'Resource' },
  templates: {
    method: 'resources/templates/list',
    field: 'resourceTemplates',
    key: 'uriTemplate',
    type: 'ResourceTemplate',
  },
} as const;

export type ListName = keyof typeof LISTS;

export interface ListResult {
  /** By name or address. */
  readonly entries: Map<string, Json>;
  readonly omissions: string[];
  pages: number;
  /** Why it is not the whole list. */
  problem?: string;
}

interface Bounds {
  readonly limits: Config['limits'];
  readonly seconds: number;
}

/** Reads every page of a list. A malformed entry is left out, and spoils nothing else. */
export async function readList(connection: Connection, list: ListName, bounds: Bounds): Promise<ListResult> {
  const listing: ListResult = { entries: new Map(), omissions: [], pages: 0 };
  if (!connection.offers(list === 'templates' ? 'resources' : list)) return listing;
  const deadline = AbortSignal.timeout(Math.ceil(bounds.seconds * 1000));
  const { method, field } = LISTS[list];
  const { catalogTools, catalogPages } = bounds.limits;
  const cursors = new Set<string>();

  async function readFrom(cursor?: string): Promise<void> {
    const page = await connection.request(method, cursor ? { cursor } : {}, { signal: deadline });
    listing.pages++;
    // Go marshals an empty list as null.
    const entries = page[field] === null ? [] : page[field];
    if (!Array.isArray(entries)) throw new Error(`Its answer has no "${field}" list.`);
    for (const entry of entries) {
      if (listing.entries.size >= catalogTools)
        throw new Error(`It lists more than ${catalogTools} (limits.catalogTools).`);
      addEntry(connection, list, asJson(entry), listing);
    }
    const next = asString(page.nextCursor);
    if (!next) return;
    if (cursors.has(next)) throw new Error('Its pages go round in a loop.');
    if (listing.pages >= catalogPages)
      throw new Error(`It has more than ${catalogPages} pages (limits.catalogPages).`);
    cursors.add(next);
    return readFrom(next);
  }

  await readFrom().catch((error: unknown) => {
    const fault = asFault(error);
    if (deadline.aborted)
      listing.problem = `It did not finish the list within ${bounds.seconds} s (startSeconds).`;
    else if (fault.code !== RPC.methodNotFound) listing.problem = describeFault(fault);
  });
  return listing;
}

function addEntry(connection: Connection, list: ListName, given: Json, listing: ListResult): void {
  const key = asString(given[LISTS[list].key]) ?? '';
  try {
    const entry = list === 'tools' ? repairTool(withoutNulls(given)) : withoutInnerNulls(withoutNulls(given));
    const issue = specTypeSchemas[LISTS[list].type]['~standard'].validate(roundNumbers(entry)).issues?.[0];
    if (issue) throw new Error(`${issue.path?.map(String).join('.')}: ${issue.message}`);
    if (key === '') throw new Error('it has no name');
    if (listing.entries.has(key)) throw new Error('it is listed twice');
    if (list === 'tools') checkTool(connection, entry);
    listing.entries.set(key, entry);
  } catch (error) {
    omit(listing, `Left out ${clip(JSON.stringify(key))} from its ${list}: ${clip(asFault(error).message)}`);
  }
}

/** In a resource's annotations, and a prompt's arguments. */
function withoutInnerNulls(entry: Json): Json {
  const { annotations, arguments: args } = entry;
  return {
    ...entry,
    ...(isJson(annotations) && { annotations: withoutNulls(annotations) }),
    ...(Array.isArray(args) && { arguments: args.map((argument) => withoutNulls(asJson(argument))) }),
  };
}

function checkTool(connection: Connection, tool: Json): void {
  // A model's API may refuse the whole request over one.
  if (hasLoneSurrogate(tool)) throw new Error('it has half of a surrogate pair');
  if (connection.mirrorsArguments) paramHeadersOf(asJson(tool.inputSchema));
}

function omit(listing: ListResult, note: string): void {
  if (listing.omissions.length < MOST_OMISSIONS) listing.omissions.push(note);
}

/**
 * An agent compiles every output schema, as it is offered, when it lists tools. One that fails costs it the
 * whole list. Such a tool is offered without its schema. Those in `known` have passed before.
 */
export async function dropUnusableSchemas(
  listing: ListResult,
  known: readonly ToolDefinition[],
  schemas: SchemaChecker,
): Promise<void> {
  const usable = new Set(known.map(({ outputSchema }) => JSON.stringify(outputSchema)));
  for (const [name, { outputSchema, ...tool }] of listing.entries) {
    if (outputSchema === undefined || usable.has(JSON.stringify(outputSchema))) continue;
    try {
      const verdict = await schemas.compile(widenOutputSchema(asJson(outputSchema)));
      if (verdict.kind !== 'valid') throw new Error(verdict.why);
      usable.add(JSON.stringify(outputSchema));
    } catch (error) {
      listing.entries.set(name, tool);
      omit(
        listing,
        `Left out the outputSchema of ${clip(JSON.stringify(name))}: ${clip(asFault(error).message)}`,
      );
    }
  }
}
