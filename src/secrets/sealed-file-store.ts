import * as z from 'zod';
import { orNothing } from '../errors/caught';
import { JsonFileStore } from '../state/json-file-store';
import { Sealer } from './sealer';
import { stringifyJson } from '../json/exact-number';
import { parseJson } from '../json/parse';

const sealedSchema = z.object({ sealed: z.string() });

/** A `JsonFileStore` whose values are encrypted. It also reads the plain values that 0.1.0 stored. */
export class SealedFileStore<Value> {
  private readonly files: JsonFileStore<Value | z.infer<typeof sealedSchema>>;
  private readonly sealer: Sealer;

  constructor(
    readonly folder: string,
    private readonly schema: z.ZodType<Value>,
    home: string,
  ) {
    this.files = new JsonFileStore(folder, z.union([sealedSchema, schema]));
    this.sealer = new Sealer(home);
  }

  /** Throws, naming the file, if it cannot be read or decrypted. */
  get(key: string): Value | undefined {
    const stored = this.files.get(key);
    const sealed = z.safeParse(sealedSchema, stored).data?.sealed;
    if (sealed === undefined) return stored as Value | undefined;
    try {
      return z.parse(this.schema, parseJson(this.sealer.open(Buffer.from(sealed, 'base64')).toString()));
    } catch (cause) {
      throw new Error(`Cannot read ${this.file(key)}. ${(cause as Error).message}`, { cause });
    }
  }

  /** `get`, for where a damaged file must not stop the caller. */
  getIfReadable(key: string): Value | undefined {
    return orNothing(() => this.get(key));
  }

  set(key: string, value: Value, options?: { fsync?: boolean }): void {
    this.files.set(key, this.seal(value), options);
  }

  setInPlace(key: string, value: Value): void {
    this.files.setInPlace(key, this.seal(value));
  }

  keys(): string[] {
    return this.files.keys();
  }

  delete(key: string): void {
    this.files.delete(key);
  }

  file(key: string): string {
    return this.files.file(key);
  }

  private seal(value: Value) {
    return { sealed: this.sealer.seal(Buffer.from(stringifyJson(value))).toString('base64') };
  }
}
