// What is compiled into the ripgreps that we ship: 15.0.0, and 13.0.0 for 32-bit Arm. Their npm packages do not
// list it. A crate that offers a choice of licences is taken under MIT.
import { readFileSync } from 'node:fs';

/** By copyright holder. */
const MIT = {
  'Andrew Gallant':
    'ripgrep aho-corasick bstr encoding_rs_io globset grep grep-cli grep-matcher grep-pcre2 grep-printer grep-regex ' +
    'grep-searcher ignore memchr pcre2 pcre2-sys same-file termcolor walkdir winapi-util',
  'The Rust Project Developers': 'std bitflags libc log regex regex-automata regex-syntax unicode-width',
  'The Crossbeam Project Developers': 'crossbeam-deque crossbeam-epoch crossbeam-utils',
  'The Gimli Developers': 'addr2line gimli object',
  'Alex Crichton': 'cfg-if rustc-demangle tikv-jemalloc-sys tikv-jemallocator',
  'David Tolnay and the Serde developers': 'anyhow itoa serde serde_core serde_json',
  "Amanieu d'Antras": 'hashbrown thread_local',
  'Mozilla Foundation': 'encoding_rs',
  'Microsoft Corporation': 'windows-link windows-sys',
  'Dan Burkert and Yevhenii Reizner': 'memmap2',
  'Jan Verbeek': 'lexopt',
  'Martin Geisler': 'textwrap',
  Frommi: 'miniz_oxide',
  'Rich Felker and others': 'musl',
  'Their authors': 'adler adler2 atty base64 bytecount clap fnv lazy_static num_cpus once_cell strsim',
};

/** With the number of clauses. */
const BSD = [
  ['PCRE2', 'University of Cambridge, Philip Hazel and Zoltan Herczeg', 3],
  ['The tables in encoding_rs', 'WHATWG (Apple, Google, Mozilla, Microsoft)', 3],
  ['jemalloc', 'Jason Evans, Mozilla Foundation and Facebook, Inc.', 2],
];

const textFrom = (file, first) => {
  const text = readFileSync(file, 'utf8');
  return text.slice(text.indexOf(first)).trim();
};

export function ripgrepNotices() {
  const holders = Object.entries(MIT).map(
    ([holder, names]) => `Copyright (c) ${holder}: ${names.replaceAll(' ', ', ')}`,
  );
  // These two files have the licences' standard wording.
  const mit = textFrom('LICENSE', 'Permission is hereby granted');
  const bsd = textFrom('node_modules/diff/LICENSE', 'Redistribution and use');
  const bsdOf = (clauses) => (clauses === 3 ? bsd : bsd.replace(/^3\. [^]*?\n\s*\n/m, ''));
  return [
    `ripgrep and the Rust crates in it (MIT)\n\n${holders.join('\n')}\n\n${mit}`,
    'ryu, in ripgrep (BSL-1.0)\n\nBy David Tolnay. Its licence asks for no notice with compiled code.',
    ...BSD.map(
      ([name, holder, clauses]) =>
        `${name}, in ripgrep (BSD-${clauses}-Clause)\n\nCopyright (c) ${holder}\n\n${bsdOf(clauses)}`,
    ),
  ];
}
