import { classifyHelper, effectOf } from '../../health/classify';
import type { Check, Evidence, ReplyEvidence } from '../../health/evidence';
import { counted } from '../../text/counted';
import { HEALTH_STYLES, type Tone } from './status-style';
import { dateAndTime, formatDuration, timeOfDay } from './times';
import { dotted, inWords } from './wording';

/** One layer of evidence in words. None is green: only the call as a whole can be. */
interface LayerText {
  tone: Exclude<Tone, 'good'>;
  finding: string;
  details: string;
}

const UNRECORDED: LayerText = { tone: 'neutral', finding: 'Nothing recorded', details: '' };

const VERIFIERS: Record<NonNullable<Check['verifier']>['kind'], string> = {
  file: 'a file check',
  url: 'an HTTP check',
  command: 'a command',
  tool: 'a read-only tool',
  judge: 'a model, which is weaker evidence',
  read_back: 'reading the file back',
  tests: "the test runner's summary",
  git: "git's refs",
  user: 'your own word',
  agent: "an agent's word, which you allowed",
  outcome: 'the outcome verifier',
};

const hashed = (name: string, hash: string | undefined) => hash && `${name} ${hash.slice(0, 12)}`;
const timed = (what: string, at: number | undefined, format = timeOfDay) =>
  at !== undefined && `${what} ${format(at)}`;
const listed = (what: string, items: string[] | undefined) =>
  !!items?.length && `${what} ${items.join(', ')}`;

function helperTone(evidence: Evidence): LayerText['tone'] {
  const fault = classifyHelper(evidence);
  return fault ? (HEALTH_STYLES[fault.health].tone === 'bad' ? 'bad' : 'warning') : 'neutral';
}

function sessionLayer({ session }: Evidence): LayerText {
  if (!session) return UNRECORDED;
  if (session.agreed_revision === 'built-in')
    return { ...UNRECORDED, finding: 'Built in, so none is needed' };
  const { authorization, agreed_revision: agreed, requested_revision: requested } = session;
  const authorized =
    authorization === 'none_needed' ? 'no sign-in needed' : `sign-in ${inWords(authorization)}`;
  return {
    tone: helperTone({ session }),
    finding: `${agreed ? `Revision ${agreed}` : 'No revision agreed'}, ${authorized}`,
    details: dotted(
      requested && requested !== agreed && `asked for ${requested}`,
      listed('the helper speaks', session.helper_revisions),
      listed('offers', session.capabilities),
      listed('lacks', session.missing_capabilities),
      session.resource,
      session.scope && `scope ${session.scope}`,
      timed('established', session.established_at, dateAndTime),
    ),
  };
}

function catalogLayer({ catalog }: Evidence): LayerText {
  if (!catalog) return UNRECORDED;
  const { complete, tools, pages, changes } = catalog;
  const unread = changes.filter(({ refreshed }) => !refreshed).length;
  return {
    tone: helperTone({ catalog }),
    finding: `${complete ? 'Complete' : 'Incomplete'}: ${counted(tools, 'tool')} on ${counted(pages, 'page')}`,
    details: dotted(
      hashed('hash', catalog.hash),
      timed('read', catalog.refreshed_at || undefined, dateAndTime),
      changes.length > 0 && `${counted(changes.length, 'list change')}, ${unread} with no refresh`,
    ),
  };
}

const REPLIES = {
  result: { tone: 'neutral', finding: 'Answered with a result' },
  tool_error: { tone: 'bad', finding: 'Answered with a failure' },
  stopped: { tone: 'bad', finding: 'Stopped, and seen to exit' },
  unreported: { tone: 'warning', finding: 'Its agent never reported an end' },
  not_sent: { tone: 'bad', finding: 'Never sent' },
} as const;

function replyOf(reply: ReplyEvidence | undefined): Omit<LayerText, 'details'> {
  if (!reply) return { tone: 'busy', finding: 'Sent, with no reply yet' };
  if (reply.kind === 'lost') return { tone: 'warning', finding: `No reply: ${inWords(reply.cause)}` };
  if (reply.kind !== 'protocol_error') return REPLIES[reply.kind];
  return { tone: 'bad', finding: dotted(`Protocol error: ${reply.error_class}`, reply.code?.toString()) };
}

function requestLayer({ request }: Evidence): LayerText {
  if (!request) return UNRECORDED;
  const { progress, attempts = 1, idle_seconds: idle } = request;
  return {
    ...replyOf(request.reply),
    details: dotted(
      request.method,
      request.id !== undefined && `id ${request.id}`,
      request.read_only ? 'read-only' : 'may have side effects',
      attempts > 1 && counted(attempts, 'attempt'),
      !!progress?.valid && counted(progress.valid, 'progress report'),
      !!progress?.inconsistent && counted(progress.inconsistent, 'inconsistent progress report'),
      timed('cancelled', request.cancelled_at),
      idle !== undefined && `idle clock ${formatDuration(idle * 1000)}`,
      timed('deadline', request.absolute_deadline, dateAndTime),
    ),
  };
}

function checkLayer({ verifier, receipt }: Check = {}): LayerText {
  if (!verifier) return { ...UNRECORDED, finding: 'No verifier' };
  const by = VERIFIERS[verifier.kind];
  const details = dotted(
    timed('checked', receipt?.at),
    hashed('verifier', verifier.hash),
    hashed('saw', receipt?.digest),
  );
  const why = receipt?.reason ? `: ${receipt.reason}` : '';
  const findings = {
    passed: `Confirmed by ${by}`,
    failed: `Contradicted by ${by}${why}`,
    inconclusive: `No evidence from ${by}${why}`,
    could_not_run: `The verifier could not run${why}`,
  };
  const finding = receipt ? findings[receipt.status] : `Not checked; the verifier is ${by}`;
  return { tone: receipt?.status === 'failed' ? 'warning' : 'neutral', finding, details };
}

function effectLayer(evidence: Evidence): LayerText {
  const { effect, request } = evidence;
  const hasOwn = effect?.verifier && effect.verifier.kind !== 'outcome';
  const text = checkLayer(hasOwn ? effect : undefined);
  text.details = dotted(text.details, hashed('operation', effect?.operation_key));
  if (hasOwn) return text;
  if (effectOf(evidence) === 'happened') return { ...text, finding: 'Confirmed by the outcome' };
  if (request?.read_only) return { ...text, finding: 'None expected of a read-only tool' };
  return request?.reply?.kind === 'lost'
    ? { ...text, tone: 'warning', finding: 'Unknown, with no verifier to ask' }
    : text;
}

export function layersOf(evidence: Evidence): (LayerText & { name: string })[] {
  return [
    { name: 'Session', ...sessionLayer(evidence) },
    { name: 'Catalog', ...catalogLayer(evidence) },
    { name: 'Request', ...requestLayer(evidence) },
    { name: 'Effect', ...effectLayer(evidence) },
    { name: 'Outcome', ...checkLayer(evidence.outcome) },
  ];
}
