import { homedir } from 'node:os';
import { identityOf } from '../../state/file-identity';
import type { HelperConfig } from '../../config/schema/helper';
import { Connection } from './connection';
import { expandedSettings, type HelperContext } from '../context';
import { asFault, notSent, type HelperFault } from './fault';
import type { Json } from '../../json/values';
import { defaultRoots } from './questions';
import type { RunOutput } from '../lifecycle/run-output';
import { openStdio } from './stdio-transport';
import { unlessAborted, within } from '../../async/waiting';
import type { OpenTransport } from './transport';

const PROBE_MS = 3000;
/** How a server that has only the 2024-11-05 transport turns down a POST to its address. */
const NOT_STREAMABLE = [400, 404, 405];

interface Connecting {
  readonly context: HelperContext;
  readonly output: RunOutput;
  /** Aborts if the helper is stopped before it is up. */
  readonly signal: AbortSignal;
  readonly onNotification: (method: string, params: Json) => void;
}

interface Attempt {
  readonly openWire: OpenTransport;
  readonly probeFirst: boolean;
  readonly folders: readonly string[];
  readonly isFolderReplaced?: () => boolean;
}

/** Starts or reaches a helper, and agrees on a revision. On failure, nothing is left running. */
export async function connectHelper(connecting: Connecting): Promise<Connection> {
  const { context, signal } = connecting;
  const settings = await unlessAborted(signal, expandedSettings(context));
  const { command, url = '' } = settings;
  return command === undefined
    ? connectRemote(connecting, settings, url)
    : connectStdio(connecting, settings, command);
}

async function connectStdio(
  connecting: Connecting,
  settings: HelperConfig,
  command: string,
): Promise<Connection> {
  const { context, output, signal } = connecting;
  const { processes, paths, config } = context.services;
  const { args, env, sweep, cwd = context.folder ?? homedir() } = settings;
  const stdio = { processes, output, maxBytes: () => config().limits.messageBytes };
  const startedIn = identityOf(cwd);
  const plan: Attempt = {
    openWire: (events) => openStdio({ ...stdio, launch: { command, args, env, cwd, sweep } }, events),
    probeFirst: context.keeper.catalog.era !== 'legacy',
    folders: defaultRoots(args, cwd, paths.folders),
    isFolderReplaced: () => identityOf(cwd) !== startedIn,
  };
  try {
    return await attempt(connecting, plan);
  } catch (error) {
    if (!plan.probeFirst || signal.aborted || !asFault(error).facts.exit) throw error;
    output.note(
      'It ended during the handshake. Some helpers do that on server/discover, so it starts again without.',
    );
    return attempt(connecting, { ...plan, probeFirst: false });
  }
}

async function connectRemote(
  connecting: Connecting,
  settings: HelperConfig,
  url: string,
): Promise<Connection> {
  const { context, output } = connecting;
  const { paths, config } = context.services;
  const [{ remoteEndpoint }, { openStreamable }, { openSse }] = await Promise.all([
    import('../remote/endpoint'),
    import('../remote/streamable-transport'),
    import('../remote/sse-transport'),
  ]);
  const endpoint = remoteEndpoint(
    { ...settings, url },
    context.credentials,
    () => config().limits.messageBytes,
  );
  const { folders } = paths;
  const overSse = () =>
    attempt(connecting, { openWire: (events) => openSse(endpoint, events), probeFirst: false, folders });
  if (settings.type === 'sse') return overSse();
  try {
    const probeFirst = context.keeper.catalog.era !== 'legacy';
    return await attempt(connecting, {
      openWire: (events) => openStreamable(endpoint, events),
      probeFirst,
      folders,
    });
  } catch (error) {
    if (!NOT_STREAMABLE.includes(asFault(error).facts.httpStatus ?? 0)) throw error;
    output.note('It refused Streamable HTTP. Trying the older SSE transport.');
    return overSse().catch((second: unknown) => {
      throw asFault(second).facts.session ? second : error;
    });
  }
}

async function attempt(
  connecting: Connecting,
  { openWire, probeFirst, folders, isFolderReplaced }: Attempt,
): Promise<Connection> {
  const { context, output, signal, onNotification } = connecting;
  const { name, keeper, services } = context;
  const { redactor, prompts } = services;
  const { startSeconds } = context.settings();
  const connection = new Connection({
    answerers: { helper: name, prompts, folders },
    output,
    redactor,
    onNotification,
    isFolderReplaced,
  });
  const half = (startSeconds * 1000) / 2;
  // Over HTTP an old server refuses the probe outright, so silence there only means that it is slow.
  const mayIgnoreProbe = context.settings().url === undefined && keeper.catalog.era !== 'modern';
  const patienceMs = mayIgnoreProbe ? Math.min(PROBE_MS, half) : half;

  await connection.rpc.open(openWire);
  try {
    const agreed = await unlessAborted(
      signal,
      within(startSeconds * 1000, connection.negotiate(probeFirst, patienceMs)),
    );
    if (agreed) {
      keeper.update({ era: agreed.preferredEra, instructions: redactor.known(agreed.instructions) });
      return connection;
    }
    // The probe may be what hung it.
    keeper.update({ era: 'legacy' });
    throw silence(startSeconds, output);
  } catch (error) {
    const fault = asFault(error);
    await connection.rpc.transport?.close();
    const ending = await connection.rpc.closed;
    // A pipe that was already broken says less than the exit behind it.
    throw fault.facts.staleConnection && ending.facts.exit ? ending : fault;
  }
}

function silence(seconds: number, { strayLines }: RunOutput): HelperFault {
  const stray = strayLines > 0 ? ` It printed ${strayLines} lines on stdout that are not protocol.` : '';
  return notSent(`It did not answer the MCP handshake within ${seconds} s.${stray}`, {
    fix: 'Check that it is an MCP server for this transport, or raise its "startSeconds".',
  });
}
