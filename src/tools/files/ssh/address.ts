import { posix } from 'node:path';
import { FileError } from '../file-error';

/** Each part is checked, so none can pass for an option, or for shell syntax in a ProxyCommand. */
export interface SshHost {
  /** `ssh://[user@]host[:port]`, to which a path is appended. */
  readonly origin: string;
  readonly name: string;
  readonly user?: string;
  readonly port?: number;
}

const AUTHORITY = /^(?:(\w[\w.@-]*)@)?(?:(\w[\w.-]*)|\[([\da-f:.]+)\])(?::(\d{1,5}))?$/i;

/** Undefined for a path on this machine. A path that starts with `/~` is under the login's home. */
export function parseAddress(text: string): { host: SshHost; path: string } | undefined {
  const [, scheme, authority = '', path] = /^([a-z][a-z\d+.-]+):\/\/([^/]*)(.*)$/is.exec(text) ?? [];
  if (scheme === undefined) return undefined;
  if (!/^(ssh|sftp)$/i.test(scheme)) {
    throw new FileError(
      `${scheme}:// is not a kind of path that this tool takes. Give a plain path or an ssh:// address.`,
    );
  }
  const [, user, plainName, ipv6, digits] = AUTHORITY.exec(authority) ?? [];
  const [name, port] = [plainName ?? ipv6, digits === undefined ? undefined : Number(digits)];
  if (name === undefined || port === 0 || (port ?? 0) > 65_535) {
    throw new FileError(
      `${JSON.stringify(authority)} is not a valid SSH host. Write ssh://[user@]host[:port]/path, ` +
        'with only letters, digits, dots, hyphens and underscores in the names.',
    );
  }
  return { host: { origin: `ssh://${authority}`, name, user, port }, path: normalise(path || '/~') };
}

export function normalise(path: string): string {
  if (/^\/~\/\.\.(\/|$)/.test(path))
    throw new FileError('A path cannot climb out of ~ with "..". Give it in full.');
  return posix.resolve('/', path);
}
