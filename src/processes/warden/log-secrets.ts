import { KnownSecrets } from '../../secrets/known-secrets';
import { secretFiles, secretsInFiles } from '../../secrets/secret-files';
import { currentFinder } from '../../secrets/secret-finder';

/**
 * The secrets that a warden keeps out of its logs: those that its hosts have sent, and those in the secret
 * files. It reads the files itself, so that a new one counts at once, and also while no host runs.
 */
export class LogSecrets {
  private readonly known = new KnownSecrets();
  readonly finder = currentFinder(() => this.known.current(), 'latin1');
  /** A host's list outlasts that host, since its commands still have those secrets in their environment. */
  private readonly byHost = new WeakMap<object, { secrets: readonly string[] }>();

  constructor(home: string) {
    this.known.addSource(secretsInFiles(secretFiles(home)));
  }

  update(host: object, secrets: readonly string[]): void {
    const sent = this.byHost.get(host) ?? { secrets };
    if (!this.byHost.has(host)) this.known.addSource(() => sent.secrets);
    this.byHost.set(host, Object.assign(sent, { secrets }));
  }
}
