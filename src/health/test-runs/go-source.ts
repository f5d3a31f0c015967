// Reads Go source as far as is needed to tell which tests cannot have skipped.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { orNothing } from '../../errors/caught';
import { readProjectFile } from './project-files';

export interface GoFunction {
  readonly name: string;
  /** From its parameters on, without comments and the text of strings. */
  readonly code: string;
  /** `go test` runs it. */
  readonly isTest: boolean;
}

const COMMENT_OR_STRING = /\/\/.*|\/\*[^]*?\*\/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`/g;
const OUTPUT_COMMENT = /^\/\/\s*(unordered )?output:/i;
const DECLARATION = /^(?:func\s*(\([^)]*\))?|var)\s*([\p{L}\w]+)/u;
const SYSTEMS =
  /^(aix|android|darwin|dragonfly|freebsd|illumos|ios|js|linux|netbsd|openbsd|plan9|solaris|wasip1|windows)$/;
const PROCESSORS = /^(386|amd64|arm|arm64|loong64|mips\w*|ppc64\w*|riscv64|s390x|wasm)$/;
const THIS_MACHINE = [
  ...(process.platform === 'win32' ? ['windows'] : [process.platform, 'unix']),
  process.arch === 'x64' ? 'amd64' : process.arch,
  'cgo',
];

/** Whether a file's name and its `//go:build` line let it be built here. */
function isBuilt(name: string, text: string, given: readonly string[]): boolean {
  const has = (tag: string) => /^go1\./.test(tag) || given.includes(tag) || THIS_MACHINE.includes(tag);
  const suffixes = name
    .replace(/(_test)?\.go$/, '')
    .split('_')
    .slice(1)
    .slice(-2);
  const isTag = (word = '') => SYSTEMS.test(word) || PROCESSORS.test(word);
  if (/^[._]/.test(name) || (isTag(suffixes.at(-1)) && !suffixes.filter(isTag).every(has))) return false;
  const line = /^\/\/go:build (.{1,400})/m.exec(text)?.[1] ?? 'go1.0';
  let rest = line.replace(/[\w.]+/g, (tag) => (has(tag) ? '1' : '0')).replace(/\s/g, '');
  // It is worked out from the inside, one bracket at a time.
  const valueOf = (flat: string) =>
    flat.split('||').some((all) => all.split('&&').every((term) => term === '1' || term === '!0'))
      ? '1'
      : '0';
  while (/\([^()]*\)/.test(rest)) rest = rest.replace(/\(([^()]*)\)/, (_, flat: string) => valueOf(flat));
  return valueOf(rest) === '1';
}

/** The functions of a package's files that import `testing` or hold tests, and what those files import. */
export function readGoPackage(folder: string, tags: readonly string[]) {
  const functions: GoFunction[] = [];
  const imports = new Set<string>();
  for (const file of orNothing(() => readdirSync(folder)) ?? []) {
    const text = (file.endsWith('.go') && readProjectFile(join(folder, file))) || '';
    const holdsTests = file.endsWith('_test.go');
    if (!(holdsTests || text.includes('"testing"')) || !isBuilt(file, text, tags)) continue;
    for (const [, path = ''] of text.matchAll(/^(?:import)?[ \t]*(?:[\w.]+ )?"([\w./~-]+)"/gm))
      imports.add(path);
    const bare = text.replace(COMMENT_OR_STRING, (found) => (OUTPUT_COMMENT.test(found) ? '//output' : ' '));
    for (const part of bare.split(/^(?=(?:func|var|type|const)\b)/m)) {
      const [head, receiver, name] = DECLARATION.exec(part) ?? [];
      if (!head || !name) continue;
      const isNamedSo =
        /^(Test|Fuzz)(?!\p{Ll})/u.test(name) || (/^Example/.test(name) && part.includes('//output'));
      const isTest = holdsTests && head.startsWith('func') && !receiver && isNamedSo && name !== 'TestMain';
      functions.push({ name, code: part.slice(head.length), isTest });
    }
  }
  return { functions, imports };
}
