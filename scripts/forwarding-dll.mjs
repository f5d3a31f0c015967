/**
 * A 64-bit DLL with no code, whose one export is another DLL's function, as in `advapi32.SystemFunction036`.
 * See https://learn.microsoft.com/windows/win32/debug/pe-format.
 */
export function forwardingDll(name, target) {
  // Its one section has the same offset in the file and in memory.
  const PAGE = 0x1000;
  const file = Buffer.alloc(2 * PAGE);
  const put = (at, ...values) => values.forEach((value, index) => file.writeUInt32LE(value, at + 4 * index));
  const pair = (low, high) => low + high * 0x10000;
  const [header, optional, section] = [0x80, 0x98, 0x188];
  const [addresses, names, ordinals, nameAt, targetAt] = [40, 44, 48, 0x100, 0x200].map((at) => PAGE + at);

  file.write('MZ');
  put(0x3c, header);
  file.write('PE', header);
  put(header + 4, pair(0x8664, 1)); // x64, one section
  put(header + 20, pair(section - optional, 0x2022)); // a DLL
  put(optional, 0x20b); // PE32+
  put(optional + 24, 0x8000_0000, 1, PAGE, PAGE, 6, 0, 6); // base address, alignments, versions
  put(optional + 56, file.length, PAGE, 0, pair(3, 0x160)); // sizes, checksum, console and relocatable
  put(optional + 108, 16, PAGE, PAGE); // of 16 directories, the first is the exports
  file.write('.edata', section);
  put(section + 8, PAGE, PAGE, PAGE, PAGE, 0, 0, 0, 0x4000_0040); // readable data

  put(PAGE + 12, nameAt, 1, 1, 1, addresses, names, ordinals);
  put(addresses, targetAt, nameAt);
  file.write(name, nameAt);
  file.write(target, targetAt);
  return file;
}
