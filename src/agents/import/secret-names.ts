import type { Secrets } from '../../secrets/secrets';
import { freeName } from './free-name';

/** Names an import's secrets. It never takes a stored one's name, so no file gets a secret by guessing. */
export class SecretNames {
  private readonly taken: string[];
  private readonly given = new Map<string, string>();
  private readonly values = new Map<string, string | undefined>();

  constructor(stored: Pick<Secrets, 'names'>) {
    this.taken = [...stored.names()];
  }

  readonly reference = (preferredName: string, value?: string): string => {
    const key = JSON.stringify([preferredName, value]);
    let name = this.given.get(key);
    if (name === undefined) {
      const plain = preferredName.replace(/[^\w.-]+/g, '-').replace(/^[.-]+/, '');
      name = freeName(plain.slice(0, 90) || 'secret', this.taken);
      this.taken.push(name);
      this.given.set(key, name);
      this.values.set(name, value);
    }
    return `\${secret:${name}}`;
  };

  peek(name: string): string | undefined {
    return this.values.get(name);
  }

  /** The tokens to store for a helper, by name. */
  valuesFor(helper: unknown): Record<string, string> {
    const given = this.usedBy(helper).flatMap(({ name, value }) =>
      value === undefined ? [] : [[name, value] as const],
    );
    return Object.fromEntries(given);
  }

  /** The secrets named here that a helper uses, each with its value if the source had one. */
  usedBy(helper: unknown): { name: string; value: string | undefined }[] {
    const references = JSON.stringify(helper).matchAll(/\$\{secret:([\w.-]+)\}/g);
    return [...new Set(Array.from(references, ([, name = '']) => name))]
      .filter((name) => this.values.has(name))
      .map((name) => ({ name, value: this.values.get(name) }));
  }
}
