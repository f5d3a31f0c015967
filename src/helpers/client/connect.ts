import { homedir } from 'node:os';
import type { HelperConfig } from '../../config/schema/helper';
import type { RemoteSettings } from '../remote/oauth';
import { Connection } from './connection';
import type { HelperContext } from '../context';
import { asFault, notSent } from './fault';
import { negotiate } from './handshake';
import type { Json } from '../../json/values';
import { defaultRoots } from './questions';
import type { RunOutput } from '../lifecycle/run-output';
import { openStdio } from './stdio-transport';
import { unlessAborted, within } from '../../async/waiting';
import type { OpenTransport } from './transport';

const PROBE_MS = 3000;
/** How a server that has only the 2024-11-05 transport turns down a POST to its address. */
const NOT_STREAMABLE = [400, 404, 405];

type LocalSettings = HelperConfig & { readonly command: string };

interface ConnectOptions {
  readonly context: HelperContext;
  readonly output: RunOutput;
  /** Aborts if the helper is stopped before it is up. */
  readonly signal: AbortSignal;
  readonly onNotification: (method: string, params: Json) => void;
}

/** Starts or reaches a helper, and agrees on a revision. On failure, nothing is left running. */
export async function connectHelper(options: ConnectOptions): Promise<Connection> {
  const { context, signal } = options;
  const settings = await unlessAborted(signal, context.expandedSettings());
  const { command, url = '' } = settings;
  if (command === undefined) return connectRemote(options, { ...settings, url });
  return connectStdio(options, { ...settings, command });
}

async function connectStdio(options: ConnectOptions, settings: LocalSettings): Promise<Connection> {
  const { context, output, signal } = options;
  const { command, args, env, sweep, cwd = context.folder ?? homedir() } = settings;
  const open: OpenTransport = (events) =>
    openStdio(context, { command, args, env, cwd, sweep }, output, events);
  const folders = defaultRoots(args, cwd, context.paths.folders);
  const probeFirst = context.keeper.catalog.era !== 'legacy';
  try {
    return await attempt(options, open, { probeFirst, folders });
  } catch (error) {
    if (!probeFirst || signal.aborted || !asFault(error).facts.exit) throw error;
    context.channel.note(
      'It ended during the handshake. Some helpers do that on server/discover, so it starts again without.',
    );
    return attempt(options, open, { probeFirst: false, folders });
  }
}

async function connectRemote(options: ConnectOptions, settings: RemoteSettings): Promise<Connection> {
  const { paths, keeper } = options.context;
  const { folders } = paths;
  const [{ remoteEndpoint }, { StreamableTransport }, { openSse }] = await Promise.all([
    import('../remote/endpoint'),
    import('../remote/streamable-transport'),
    import('../remote/sse-transport'),
  ]);
  const endpoint = remoteEndpoint(settings, options.context);

  const overSse = () =>
    attempt(options, (events) => openSse(endpoint, events), { probeFirst: false, folders });
  if (settings.type === 'sse') return overSse();
  try {
    const open: OpenTransport = (events) => Promise.resolve(new StreamableTransport(endpoint, events));
    return await attempt(options, open, { probeFirst: keeper.catalog.era !== 'legacy', folders });
  } catch (error) {
    if (!NOT_STREAMABLE.includes(asFault(error).facts.httpStatus ?? 0)) throw error;
    options.context.channel.note('It refused Streamable HTTP. Trying the older SSE transport.');
    return overSse().catch((second: unknown) => {
      const { session, refusedToken } = asFault(second).facts;
      throw session || refusedToken ? second : error;
    });
  }
}

async function attempt(
  { context, output, signal, onNotification }: ConnectOptions,
  openTransport: OpenTransport,
  { probeFirst, folders }: { probeFirst: boolean; folders: readonly string[] },
): Promise<Connection> {
  const { name, keeper, redactor, prompts } = context;
  const { startSeconds, url } = context.settings();
  const connection = new Connection({ helper: name, prompts, folders }, output, redactor, onNotification);
  const half = (startSeconds * 1000) / 2;
  // Over HTTP an old server refuses the probe outright, so silence there only means that it is slow.
  const mayIgnoreProbe = url === undefined && keeper.catalog.era !== 'modern';
  const probeWaitMs = mayIgnoreProbe ? Math.min(PROBE_MS, half) : half;

  await connection.rpc.open(openTransport);
  try {
    const negotiated = negotiate(connection.rpc, probeFirst, probeWaitMs);
    const handshake = await unlessAborted(signal, within(startSeconds * 1000, negotiated));
    if (handshake) {
      connection.handshake = handshake;
      keeper.update({ era: handshake.preferredEra, instructions: redactor.known(handshake.instructions) });
      return connection;
    }
    // The `server/discover` probe may have hung it, so the next start leaves the probe out.
    keeper.update({ era: 'legacy' });
    const { strayLines } = output;
    const stray = strayLines > 0 ? ` It printed ${strayLines} lines on stdout that are not protocol.` : '';
    throw notSent(`It did not answer the MCP handshake within ${startSeconds} s.${stray}`, {
      fix: 'Check that it is an MCP server for this transport, or raise its "startSeconds".',
    });
  } catch (error) {
    const fault = asFault(error);
    await connection.rpc.transport?.close();
    const closedBy = await connection.rpc.closed;
    // If the pipe was broken, report the process's exit, which is the cause.
    throw fault.facts.staleConnection && closedBy.facts.exit ? closedBy : fault;
  }
}
