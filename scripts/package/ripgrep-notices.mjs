// What is compiled into the ripgreps that we ship: 15.0.0, and 13.0.0 for 32-bit Arm. Their npm packages do not
// list it. A crate that offers a choice of licences is taken under MIT.
import { readFileSync } from 'node:fs';

/** By the copyright line of each one's licence file, at the version in ripgrep's Cargo.lock or in Rust's library. */
const MIT = {
  '2015 Andrew Gallant':
    'ripgrep aho-corasick encoding_rs_io globset grep grep-cli grep-matcher grep-pcre2 grep-printer grep-regex ' +
    'grep-searcher ignore memchr regex-automata termcolor walkdir',
  '2017 Andrew Gallant': 'pcre2 pcre2-sys same-file winapi-util',
  '2018-2019 Andrew Gallant': 'bstr',
  'The Rust Project Developers': 'std',
  '2010 The Rust Project Developers': 'lazy_static',
  '2014 The Rust Project Developers': 'bitflags log regex regex-automata regex-syntax',
  '2014-2020 The Rust Project Developers': 'libc',
  '2015 The Rust Project Developers': 'gimli unicode-width',
  '2016 The Rust Project Developers': 'thread_local',
  '2019 The Crossbeam Project Developers': 'crossbeam-deque crossbeam-epoch crossbeam-utils std',
  '2016-2018 The gimli Developers': 'addr2line',
  '2015 The Gimli Developers': 'object',
  '2014 Alex Crichton': 'backtrace cfg-if rustc-demangle tikv-jemalloc-sys tikv-jemallocator',
  "2016 Amanieu d'Antras": 'hashbrown',
  'Mozilla Foundation': 'encoding_rs',
  'Microsoft Corporation': 'windows-link windows-sys',
  '2015 Dan Burkert, 2020 Yevhenii Reizner': 'memmap2',
  '2021 Jan Verbeek': 'lexopt',
  '2016 Martin Geisler': 'textwrap',
  '2013-2014 RAD Game Tools and Valve Software, 2010-2014 Rich Geldreich and Tenacious Software LLC':
    'miniz_oxide',
  '2017 Frommi, 2017-2024 oyvindln': 'miniz_oxide',
  'Jonas Schievink': 'adler adler2',
  '2015-2019 Doug Tangren': 'atty',
  '2015 Alice Maz': 'base64',
  '2017 The bytecount Developers': 'bytecount',
  '2015-2016 Kevin B. Knapp': 'clap',
  '2017 Contributors': 'fnv',
  '2015 Danny Guo, 2016 Titus Wormer': 'strsim',
  '2005-2020 Rich Felker, et al.': 'musl',
};
const MIT_WITH_NO_HOLDER = 'anyhow itoa num_cpus once_cell serde serde_core serde_json';

/** With the number of clauses. */
const BSD = [
  ['PCRE2', '1997-2007 University of Cambridge, 2007-2024 Philip Hazel, 2009-2024 Zoltan Herczeg', 3],
  ['The tables in encoding_rs', 'WHATWG (Apple, Google, Mozilla, Microsoft)', 3],
  ['jemalloc', '2002-present Jason Evans, 2007-2012 Mozilla Foundation, 2009-present Facebook, Inc.', 2],
];

const listed = (names) => names.replaceAll(' ', ', ');

const textFrom = (file, first) => {
  const text = readFileSync(file, 'utf8');
  return text.slice(text.indexOf(first)).trim();
};

export function ripgrepNotices() {
  const holders = Object.entries(MIT).map(([holder, names]) => `Copyright (c) ${holder}: ${listed(names)}`);
  holders.push(`Their licence files name no holder: ${listed(MIT_WITH_NO_HOLDER)}`);
  // These files have the licences' standard wording.
  const mit = textFrom('LICENSE', 'Permission is hereby granted');
  const bsd = textFrom('node_modules/diff/LICENSE', 'Redistribution and use');
  const [unicode] = /Permission is hereby granted[^]*?written authorization of the copyright holder\./.exec(
    textFrom('node_modules/typescript/ThirdPartyNoticeText.txt', 'UNICODE, INC.'),
  );
  const bsdOf = (clauses) => (clauses === 3 ? bsd : bsd.replace(/^3\. [^]*?\n\s*\n/m, ''));
  return [
    `ripgrep and the Rust crates in it (MIT)\n\n${holders.join('\n')}\n\n${mit}`,
    `The Unicode tables in regex-syntax, bstr and std, in ripgrep (Unicode)\n\nCopyright (c) 1991-2024 Unicode, Inc. All rights reserved.\n\n${unicode}`,
    "ryu (BSL-1.0) and LLVM's libunwind (Apache-2.0 WITH LLVM-exception), in ripgrep\n\nTheir licences ask for no notice with compiled code.",
    ...BSD.map(
      ([name, holder, clauses]) =>
        `${name}, in ripgrep (BSD-${clauses}-Clause)\n\nCopyright (c) ${holder}\n\n${bsdOf(clauses)}`,
    ),
  ];
}
