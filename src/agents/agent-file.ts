import { parseJsonc, valueAt, type KeyPath, type ParsedFile } from '../config/jsonc';
import { MAX_AGENT_FILE_BYTES, readText } from '../config/text-file';
import { parseToml } from './import/toml';

export function parseAgentFile(file: string, text: string): ParsedFile {
  return file.endsWith('.toml') ? parseToml(file, text) : parseJsonc(file, text);
}

/** Undefined if there is no such file. Throws `BrokenFile`. */
export function readAgentFile(file: string): string | undefined {
  return readText(file, MAX_AGENT_FILE_BYTES);
}

export function valueIn(file: string, path: KeyPath): unknown {
  return valueAt(parseAgentFile(file, readAgentFile(file) ?? '').value, path);
}
