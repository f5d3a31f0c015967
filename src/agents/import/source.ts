import { resolve } from 'node:path';
import {
  isTable,
  parseJsonc,
  tableAt,
  valueAt,
  type KeyPath,
  type ParsedFile,
  type Table,
} from '../../config/jsonc';
import type { Scope } from '../../config/live-config';
import { BrokenFile } from '../../config/problem';
import { realPathEvenIfMissing } from '../../fs/real-path';
import { readAgentFile } from '../agent-file';
import { AGENT_IDS, AGENTS, type AgentId } from '../known';
import type { ServerFormat } from './server-format';
import { parseToml } from './toml';

/** One server in another program's file. */
export interface SourceEntry {
  name: string;
  path: KeyPath;
  value: unknown;
  /** The config that it belongs in. */
  scope: Scope;
  /** The one folder that it is for, if the user's own file has it for a single project. */
  project?: string;
  /** VS Code's `inputs` beside it. */
  inputs: unknown;
  /** Its agent switches it off somewhere other than in the entry. */
  excluded: boolean;
}

export interface Source {
  file: string;
  parsed: ParsedFile;
  /** Undefined if neither its name nor its keys tell whose file it is. */
  agent: AgentId | undefined;
  entries: SourceEntry[];
  /** The projects that have servers in it, other than this workspace. */
  otherProjects: string[];
}

const USUAL_SECTION = ['mcpServers'];

const agentWhose = (test: (format: ServerFormat) => unknown) =>
  AGENT_IDS.find((id) => test(AGENTS[id].servers));
const withSlashes = (file: string) => file.replaceAll('\\', '/');

export function readSource(path: string, folders: readonly string[], agent?: AgentId): Source {
  const file = resolve(path);
  const text = readAgentFile(file);
  if (text === undefined) throw new Error(`${file} does not exist.`);
  // A copy of an agent's file may have any name, and is still in the agent's format.
  const [usualFile = file] = agent && !/\.(jsonc?|toml)$/.test(file) ? AGENTS[agent].userFiles() : [];
  const parsed = usualFile.endsWith('.toml') ? parseToml(file, text) : parseJsonc(file, text);
  return sourceOf(file, parsed, folders, agent);
}

export function sourceOf(
  file: string,
  parsed: ParsedFile,
  folders: readonly string[],
  given?: AgentId,
): Source {
  const { value } = parsed;
  const sections = sectionsOf(file, value);
  const agent = given ?? agentOf(file, value, sections);
  const format = agent && AGENTS[agent].servers;

  const entriesAt = (section: KeyPath, place: Pick<SourceEntry, 'scope' | 'project'>): SourceEntry[] => {
    const servers = valueAt(value, section) ?? [];
    if (Array.isArray(servers) && servers.length === 0) return [];
    if (!isTable(servers)) {
      throw new BrokenFile(file, parsed.locate(section), `${section.join('.')} must hold servers by name.`);
    }
    const isSwitchedOff = format?.switchedOff?.({ file, value }, section);
    const inputsKey = String(section.at(-1)).replace('servers', 'inputs');
    return Object.entries(servers)
      .filter(([name, server]) => (section.length > 0 ? !isComment(name, server) : isServer(server)))
      .map(([name, server]) => ({
        ...place,
        name,
        path: [...section, name],
        value: server,
        inputs: valueAt(value, [...section.slice(0, -1), inputsKey]),
        excluded: isSwitchedOff?.(name) ?? false,
      }));
  };

  const scope = isUserWide(file) ? 'user' : 'workspace';
  const entries = sections.flatMap((section) => entriesAt(section, { scope }));
  const otherProjects: string[] = [];
  for (const { project, section } of format?.projectSections?.(value) ?? []) {
    if (Object.keys(tableAt(value, section)).length === 0) continue;
    const folder = realPathEvenIfMissing(project);
    if (folders.includes(folder)) entries.push(...entriesAt(section, { scope: 'user', project: folder }));
    else otherProjects.push(project);
  }
  return { file, parsed, entries, otherProjects, agent };
}

/** Whether a value has what starts or reaches a server, in any agent's spelling. */
export function isServer(value: unknown): boolean {
  const launchKeys = [
    ['command'],
    ['command', 0],
    ['url'],
    ['httpUrl'],
    ['serverUrl'],
    ['transport', 'type'],
  ];
  return launchKeys.some((path) => typeof valueAt(value, path) === 'string');
}

/** JSON has no comments, so people write one as a key, such as `"_comment"` or `"//"`. */
function isComment(name: string, value: unknown): boolean {
  return /^(_|\/\/|#|\$|comment)/i.test(name) && !isTable(value);
}

/** People paste one agent's snippet into another's file, so every agent's sections are read in every file. */
function sectionsOf(file: string, value: Table): KeyPath[] {
  const known = [USUAL_SECTION, ...AGENT_IDS.flatMap((id) => AGENTS[id].servers.sections?.(value) ?? [])];
  const found = known.filter((section) => valueAt(value, section) !== undefined);
  // A plugin's .mcp.json has its servers at the top.
  return found.length === 0 && file.endsWith('mcp.json') ? [[]] : found;
}

function agentOf(file: string, value: Table, sections: KeyPath[]): AgentId | undefined {
  const serversAt = (section: KeyPath) => Object.values(tableAt(value, section)).filter(isTable);
  return (
    agentWhose(({ fileName }) => fileName?.test(withSlashes(file))) ??
    AGENT_IDS.find((id) => AGENTS[id].userFiles().includes(file)) ??
    agentWhose((format) => format.sections?.(value).some((section) => serversAt(section).length > 0)) ??
    agentWhose((format) => sections.flatMap(serversAt).some((server) => format.recognizes?.(server))) ??
    agentWhose((format) =>
      format.projectSections?.(value).some(({ section }) => serversAt(section).length > 0),
    )
  );
}

function isUserWide(file: string): boolean {
  if (agentWhose(({ userFileName }) => userFileName?.test(withSlashes(file)))) return true;
  return AGENT_IDS.flatMap((id) => AGENTS[id].userFiles())
    .map(realPathEvenIfMissing)
    .includes(realPathEvenIfMissing(file));
}
