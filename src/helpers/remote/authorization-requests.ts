import { tryParseJson, asJson } from '../../json/values';
import { detailOf, Unreachable } from '../../network/failure';
import type { Fetch } from '../../network/network';
import { notSent, type HelperFault } from '../client/fault';

const REQUEST_MS = 30_000;
/** RFC 6749, section 4.1.2.1. Some token endpoints send them with status 400. */
const OUTAGE_ERRORS: readonly unknown[] = ['server_error', 'temporarily_unavailable'];

/**
 * The requests of one sign-in or renewal. The SDK takes a failed discovery or refresh to mean that the user
 * must sign in, so this notes whether the server was only down.
 */
export class AuthorizationRequests {
  /** Set if a server was down, and no request has succeeded since. */
  outage: HelperFault | undefined;

  constructor(private readonly send: Fetch) {}

  /** The helper's own headers are not sent: the authorization server is somebody else. */
  readonly fetch: Fetch = async (url, init) => {
    const { host } = new URL(url);
    const signal = AbortSignal.timeout(REQUEST_MS);
    const response = await this.send(url, { ...init, signal }).catch((error: unknown) => {
      if (error instanceof Unreachable) this.noteOutage(error.message, error.fix.replace('"url"', 'address'));
      else this.noteOutage(`${host} did not answer (${detailOf(error)}).`);
      throw error;
    });
    if (response.ok) this.outage = undefined;
    else if (await isOutage(response)) this.noteOutage(`${host} answered with HTTP ${response.status}.`);
    return response;
  };

  private noteOutage(cause: string, fix = 'Try again later.'): void {
    this.outage = notSent(`Its authorization server is unavailable: ${cause}`, { fix });
  }
}

async function isOutage(response: Response): Promise<boolean> {
  const { status } = response;
  if (status !== 400) return status >= 500 || status === 408 || status === 429;
  return OUTAGE_ERRORS.includes(asJson(tryParseJson(await response.clone().text())).error);
}
