import { randomUUID } from 'node:crypto';
import type { RemoteFiles } from '../../../changes/undo/files';
import { contentDigest } from '../disk/disk';
import { FileError } from '../file-error';
import type { Locator } from '../locator';
import type { FileWriter } from './writer';

/** Lets the user's undo reach the files that the file tools changed over SSH. */
export function remoteFiles(locator: Locator, writer: FileWriter): RemoteFiles {
  const find = async (address: string) => {
    const target = await locator.find(address);
    if (target.address !== address) throw new FileError(`it now leads to ${target.address}`);
    return target;
  };
  return {
    async read(address) {
      const { target, lines } = await writer.open(await find(address));
      return target.kind === 'file' ? { bytes: lines.bytes, mode: target.mode } : null;
    },
    async write(address, expected, content, mode) {
      const { disk, path } = await find(address);
      const swap = { path, expected: contentDigest(expected), content, mode, writeId: randomUUID() };
      if (!(await disk.swap(swap))) throw new FileError('it changed meanwhile');
    },
  };
}
