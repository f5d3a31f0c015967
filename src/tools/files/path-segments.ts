/**
 * A path's names, as the most lenient file system compares them. macOS and Windows ignore case, HFS+ also
 * ignores invisible characters, and Windows ignores a trailing dot or space and a `:stream`.
 */
export function segmentsOf(path: string): string[] {
  return path
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\p{Cf}/gu, '')
    .split(/[\\/]/)
    .map((name) => name.split(':', 1).join('').trimEnd())
    .map((name) => (name.endsWith('.') ? name.slice(0, -1) : name))
    .filter(Boolean);
}
