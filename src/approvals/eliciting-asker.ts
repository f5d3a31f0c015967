import * as z from 'zod';
import { cardText, type Choice } from './card';
import type { Answer, Asker, Question } from './question';

const METHOD = 'elicitation/create';

const replySchema = z.object({
  action: z.enum(['accept', 'decline', 'cancel']),
  content: z.object({ decision: z.unknown().optional(), reason: z.string().nullish() }).nullish(),
});

const spelledOut = ({ label, detail }: Choice) => `${label}: ${detail}`;

async function elicit({ request, card, choices, closed }: Question): Promise<Answer> {
  // The answer comes through one agent, so it may not grant anything to the others.
  const offered = choices.filter(({ id }) => id !== 'workspace');
  const grants = offered.filter(({ id }) => id === 'session' || id === 'exact');
  const decision = {
    type: 'string',
    title: 'Decision',
    enum: offered.map(({ id }) => id),
    // Revision 2025-06-18 has no other way to title an option, and later ones still accept this.
    enumNames: offered.map((choice) => (grants.includes(choice) ? spelledOut(choice) : choice.label)),
  };
  const reason = { type: 'string', title: 'If you deny it, a reason for the agent' };
  const params = {
    // Claude Code shows three lines of it. An agent may cut an option's title, so grants are here too.
    message: [cardText(card), ...grants.map(spelledOut)].join('\n'),
    requestedSchema: { type: 'object', properties: { decision, reason }, required: ['decision'] },
  };
  const { action, content } = replySchema.parse(await request.agent.ask(METHOD, params, closed));
  // With no screen, Claude Code and Codex cancel and Copilot CLI declines. A person's Escape looks the same.
  if (action !== 'accept')
    return { choice: 'closed_by_client', verdict: action === 'decline' ? 'denied' : 'dismissed' };
  const choice = offered.find(({ id }) => id === content?.decision)?.id;
  if (!choice) return { choice: 'unreachable', reason: "The agent's answer named none of the choices." };
  return choice === 'deny' ? { choice, reason: content?.reason ?? undefined } : { choice };
}

/** Asks the user through the calling agent's own interface. For the background host, which has no other. */
export const elicitingAsker: Asker = {
  reachable: ({ agent }) => agent.canAnswer(METHOD, { mode: 'form' }),
  show(question) {
    elicit(question).then(
      (answer) => question.answer(answer),
      (error: Error) =>
        question.answer({
          choice: 'unreachable',
          reason: `The agent could not put the question: ${error.message}.`,
        }),
    );
  },
};
