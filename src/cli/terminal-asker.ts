import { createInterface } from 'node:readline';
import type { ReadStream } from 'node:tty';
import { cardHeadline, cardText } from '../approvals/card';
import type { Answer, Asker, Question } from '../approvals/question';

/** Keys count only once the question has been on screen, and the keyboard still, for this long. */
const QUIET_MS = 600;
const SCREEN_LINES = 15;
const SCREEN_CHARACTERS = 800;
const CTRL_C = '\u0003';
const KEYS = { once: 'y', session: 's', exact: 'e', workspace: 'a', deny: 'n' } as const;

interface Terminal {
  input: ReadStream;
  output: NodeJS.WriteStream;
}

/** Raw mode keeps the terminal from raising the signal itself. */
const interrupt = () => process.kill(process.pid, 'SIGINT');

function menuOf({ card, choices, expiresAt }: Question): string {
  const rows = choices.map(({ id, label, detail }) =>
    id === 'deny' ? `  n  ${label} (or: n REASON)` : `  ${KEYS[id]}  ${label}: ${detail}`,
  );
  const text = cardText(card);
  // Long arguments push the start of the card off the screen.
  const isLong = text.length > SCREEN_CHARACTERS || text.split('\n').length > SCREEN_LINES;
  return `\n${text}${isLong ? `\n${cardHeadline(card)}` : ''}\nExpires at ${new Date(expiresAt).toLocaleTimeString()}\n${rows.join('\n')}\n`;
}

function answerOf(line: string, { choices }: Question): Answer | undefined {
  const denial = /^no?(?:\s+(.*))?$/i.exec(line);
  if (denial) return { choice: 'deny', reason: denial[1] };
  const key = line.toLowerCase().replace(/^yes$/, 'y');
  const choice = choices.find(({ id }) => KEYS[id] === key)?.id;
  return choice && { choice };
}

/** Throws away what was typed ahead, or was meant for the question before. */
function afterQuiet({ input }: Terminal, closed: AbortSignal, then: () => void): void {
  let keys = 0;
  const discard = (chunk: Buffer) => {
    keys++;
    timer.refresh();
    if (chunk.includes(CTRL_C)) interrupt();
  };
  const stop = () => {
    clearTimeout(timer);
    closed.removeEventListener('abort', stop);
    input.off('data', discard).setRawMode(false).pause();
  };
  const timer = setTimeout(() => {
    // On a busy host the timer may fire before waiting keys have been read.
    const seen = keys;
    setImmediate(() => {
      if (keys > seen || closed.aborted) return;
      stop();
      then();
    });
  }, QUIET_MS);
  closed.addEventListener('abort', stop);
  // Raw mode also releases a line that was begun and not yet entered.
  input.setRawMode(true).on('data', discard).resume();
}

function prompt(terminal: Terminal, question: Question): void {
  const lines = createInterface({
    ...terminal,
    prompt: 'Your answer: ',
    historySize: 0,
    signal: question.closed,
  });
  lines.on('line', (line) => {
    const answer = answerOf(line.trim(), question);
    if (answer) question.answer(answer);
    else if (!question.closed.aborted) lines.prompt();
  });
  lines.on('SIGINT', interrupt).on('close', () => question.answer({ choice: 'dismiss' }));
  lines.prompt();
}

/** Asks on the terminal, one question at a time. Without a terminal there is nobody to ask. */
export function terminalAsker(terminal: Terminal = { input: process.stdin, output: process.stderr }): Asker {
  const { input, output } = terminal;
  const waiting: Question[] = [];

  function showFirst(): void {
    while (waiting[0]?.closed.aborted) waiting.shift();
    const [question] = waiting;
    if (!question) return;
    output.write(menuOf(question));
    afterQuiet(terminal, question.closed, () => prompt(terminal, question));
    question.closed.addEventListener('abort', () => {
      output.write(
        Date.now() < question.expiresAt ? '\nThat question is closed.\n' : '\nThat question expired.\n',
      );
      // This question's prompt must let go of the terminal first.
      setImmediate(showFirst);
    });
  }

  return {
    reachable: () => input.isTTY && output.isTTY && input.readable,
    show(question) {
      if (waiting.push(question) === 1) showFirst();
    },
  };
}
