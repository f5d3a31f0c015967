import { segmentsOf } from './path-segments';

/** Names that only a credential file has. */
const KNOWN_NAME = new RegExp(
  `^(${[
    String.raw`\.env([._-].*)?|\.envrc|\.dev\.vars(\..*)?|\.flaskenv`,
    String.raw`id_(rsa|dsa|ecdsa|ed25519)([_-].*)?|ssh_host_\w+_key`,
    String.raw`\.(npmrc|pypirc|pgpass|htpasswd|s3cfg|boto|dockercfg|terraformrc|my\.cnf)|[._]netrc`,
    String.raw`\.git-credentials|\.vault-token|\.sentryclirc|kubeconfig`,
    String.raw`\.?credentials\.(json|toml|ya?ml|tfrc\.json)|\.?secrets\.(json|toml|ya?ml)`,
    String.raw`(client_secret|service[_-]?account).*\.json|application_default_credentials\.json`,
  ].join('|')})$`,
);
/** Endings that other text has too, such as `process.env` or `api.key`. */
const KNOWN_ENDING = /\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|kubeconfig|tfstate(\.backup)?)$/;
const TEMPLATE = /(^|[._-])(example|sample|template|tmpl|tpl|dist|defaults|schema)(\.(env|json|ya?ml))?$/;
const CODE_OR_PROSE = /\.(md|[cm]?[jt]s)$/;
const PUBLIC_HALF = /\.pub$|^((ca|full)?(cert|chain)|ca|public)\.pem$|^(known_hosts|authorized_keys)$/;
/** Files, and folders with all that is in them, wherever they lie. */
const KNOWN_PATHS = [
  ...['.ssh', '.gnupg', '.aws', '.azure', '.oci', '.config/gcloud', '.config/doctl', '.password-store'],
  ...['.kube/config', '.docker/config.json', '.config/gh/hosts.yml', '.config/rclone/rclone.conf'],
  ...['.cargo/credentials', '.gem/credentials', '.m2/settings.xml', '.composer/auth.json'],
  ...['.codex/auth.json', '.gemini/oauth_creds.json', 'opencode/auth.json', 'etc/shadow'],
];

/**
 * Whether this is a well-known credential file, by its path alone. Pass `byEnding: false` for text that may
 * be no path at all.
 */
export function isCredentialFile(path: string, { byEnding = true } = {}): boolean {
  const segments = segmentsOf(path);
  const name = segments.at(-1) ?? '';
  if (TEMPLATE.test(name) || CODE_OR_PROSE.test(name) || PUBLIC_HALF.test(name)) return false;
  if (KNOWN_NAME.test(name) || (byEnding && KNOWN_ENDING.test(name))) return true;
  const whole = `/${segments.join('/')}/`;
  return KNOWN_PATHS.some((known) => whole.includes(`/${known}/`));
}

/** Whether a rule's glob was written for credential files, as `.env*` and `*.pem` are and `src/**` is not. */
export function namesCredentialFile(glob: string): boolean {
  const name = glob.split('/').at(-1) ?? '';
  const [, head = '', choices = '', tail = ''] = /^([^{}]*)\{([^{}]*)\}([^{}]*)$/.exec(name) ?? [];
  const names = choices ? choices.split(',').map((choice) => head + choice + tail) : [];
  return [glob, ...names].some((text) => isCredentialFile(text.replaceAll('*', '')));
}
