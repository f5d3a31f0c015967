import { HEALTH_STATES } from '../../health/classify';
import type { CallFilter, History } from '../../records/history';
import { MINUTE_MS } from '../../time/units';
import { askText, choose, chooseMany, type Option } from '../choose';
import { HEALTH_STYLES } from '../pages/status-style';
import { shortTime, startOfDay } from '../pages/times';
import { capitalized, dotted } from '../pages/wording';
import type { Helpers } from '../../helpers/helpers';

const title = 'Filter Calls';
/** Agents are offered from this many sessions. */
const SESSIONS_SEARCHED = 500;

interface Sources {
  helpers: Pick<Helpers, 'status'>;
  history: History;
}

/** One way to narrow the calls. */
interface Facet {
  label: string;
  icon: string;
  /** What it is set to, in words. */
  describe(filter: CallFilter): string | undefined;
  /** Resolves with the change to the filter, or undefined if the user gave up. */
  ask(filter: CallFilter, sources: Sources): Promise<CallFilter | undefined>;
}

function chooseOne(what: string, any: CallFilter, options: Option<CallFilter>[]) {
  const anyOption = { value: any, label: `Any ${what}` };
  return choose({ title, placeholder: `Choose the ${what}` }, [anyOption, ...options]);
}

const healthsOf = ({ health }: CallFilter) => [health ?? []].flat();

const FACETS: Facet[] = [
  {
    label: 'Text',
    icon: 'search',
    describe: ({ text }) => text && `“${text}”`,
    async ask({ text: value }) {
      const prompt = "Words that must all be in a call's row, tool or agent. Leave it empty for any.";
      const text = await askText({ title, prompt, value });
      return text === undefined ? undefined : { text: text.trim() || undefined };
    },
  },
  {
    label: 'Agent',
    icon: 'hubot',
    describe: ({ agent }) => agent,
    async ask(_, { history }) {
      const agents = new Set((await history.sessions({}, SESSIONS_SEARCHED)).map(({ agent }) => agent));
      const options = [...agents].map((agent) => ({ value: { agent }, label: agent }));
      return chooseOne('agent', { agent: undefined }, options);
    },
  },
  {
    label: 'Helper',
    icon: 'server-process',
    describe: ({ helper }) => (helper === null ? 'built-in tools' : helper),
    ask: (_, { helpers }) =>
      chooseOne('helper', { helper: undefined }, [
        { value: { helper: null }, label: 'Built-in tools' },
        ...helpers.status().map(({ name }) => ({ value: { helper: name }, label: name })),
      ]),
  },
  {
    label: 'Health',
    icon: 'pulse',
    describe: (filter) =>
      healthsOf(filter)
        .map((health) => HEALTH_STYLES[health].words)
        .join(' or ') || undefined,
    async ask(filter) {
      const options = HEALTH_STATES.map((health) => ({
        value: health,
        label: capitalized(HEALTH_STYLES[health].words),
        description: health,
        picked: healthsOf(filter).includes(health),
      }));
      const chosen = await chooseMany({ title, placeholder: 'Choose states, or none for any' }, options);
      return chosen && { health: chosen.length > 0 ? chosen : undefined };
    },
  },
  {
    label: 'Time',
    icon: 'calendar',
    describe({ since, until }) {
      if (since === undefined) return undefined;
      const from = shortTime(since, Date.now());
      return until === undefined ? `since ${from}` : `${from} to ${shortTime(until, Date.now())}`;
    },
    ask() {
      const now = Date.now();
      const span = (label: string, since: number, until?: number) => ({ label, value: { since, until } });
      return chooseOne('time', { since: undefined, until: undefined }, [
        span('The last 15 minutes', now - 15 * MINUTE_MS),
        span('The last hour', now - 60 * MINUTE_MS),
        span('Today', startOfDay(now)),
        span('Yesterday', startOfDay(now, 1), startOfDay(now)),
        span('The last 7 days', startOfDay(now, 6)),
        span('The last 30 days', startOfDay(now, 29)),
      ]);
    },
  },
];

/** Empty if it lets every call through. */
export function describeFilter(filter: CallFilter): string {
  return dotted(...FACETS.map((facet) => facet.describe(filter)));
}

/** Lets the user change one facet. Resolves with the filter as it was if they give up. */
export async function askFilter(filter: CallFilter, sources: Sources): Promise<CallFilter> {
  const options = FACETS.map((facet) => ({ ...facet, value: facet, description: facet.describe(filter) }));
  const facet = await choose({ title, placeholder: 'Filter by what?' }, options);
  return { ...filter, ...(await facet?.ask(filter, sources)) };
}
