import { readFile } from 'node:fs/promises';
import { delimiter } from 'node:path';
import tls from 'node:tls';
import { pathsIn } from '../fs/listing';
import type { Environment } from '../processes/login-environment';

/** The variables by which Node, OpenSSL, Python and curl are given a file of certificates. */
const FILE_VARIABLES = ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE'];
/** Where Debian, Red Hat and Alpine keep what the system trusts. */
const SYSTEM_FILES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/cert.pem',
];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** Node's own certificate authorities, the system's, and those that the environment names. */
export async function trustedAuthorities(env: Environment): Promise<string[]> {
  const folders = await Promise.all((env.SSL_CERT_DIR?.split(delimiter) ?? []).map(pathsIn));
  const files = [...FILE_VARIABLES.flatMap((name) => env[name] ?? []), ...folders.flat(), ...SYSTEM_FILES];
  const texts = await Promise.all(files.map((file) => readFile(file, 'latin1').catch(() => '')));
  // Since Node 22.15. It also reads the stores of macOS and Windows.
  const system = (tls as { getCACertificates?(type: string): string[] }).getCACertificates?.('system') ?? [];
  const named = texts.flatMap((text) => text.match(CERTIFICATE) ?? []);
  return [...new Set([...tls.rootCertificates, ...system, ...named])];
}
