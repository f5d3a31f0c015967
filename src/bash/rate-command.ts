import { basename } from 'node:path';
import { MAX_WRAPPER_DEPTH } from './analysis';
import type { Argument } from './expansion/expand';
import { isCallkeeper, MAX_PATH_WORD } from './own-command';
import { shownPath, withPaths } from './paths';
import { locateProgram } from './program-location';
import { atLeast, combine, isHarmless, rating, type Rating } from './rating';
import { listed, named, type Invocation } from './table/entry';
import { lookUp, type Found } from './table/lookup';
import { rateEntry } from './table/rate-entry';
import { isLiteral, literalWord, programName, type Word } from './words';
import { unwrap } from './wrappers';

export interface CommandContext extends Pick<
  Invocation,
  'folder' | 'disk' | 'env' | 'afterChanges' | 'input'
> {
  readonly piped: boolean;
  /** The real paths that earlier commands of the line write. */
  readonly written: ReadonlySet<string>;
  /** How many wrappers it is in. */
  readonly depth: number;
  /** It is named as a package, as after `npx`, and not looked up on the `PATH`. */
  readonly isPackage?: boolean;
  readonly rateScript: (source: string, folder: string, depth: number) => Rating;
}

/** They only change how output looks. */
const COSMETIC = /^((NO_COLOR|FORCE_COLOR|CI|COLUMNS)=\w*|(LC_ALL|LANG)=(C|C\.UTF-8|en_US\.UTF-8)|TZ=UTC)$/;
/** They choose what a program acts on, or which of the project's modules it loads, so a grant names them. */
const SETTING =
  /^(NODE_ENV|DEBUG|PORT|HOST|LOG_LEVEL|TZ|RUST_(LOG|BACKTRACE)|PYTHON(PATH|UNBUFFERED|DONTWRITEBYTECODE)|DJANGO_SETTINGS_MODULE|GO(OS|ARCH)|CGO_ENABLED|AWS_(PROFILE|REGION))=/;

export function rateAssignment(word: Word): Rating {
  if (isLiteral(word) && COSMETIC.test(word.text))
    return rating('reads', 'Changes nothing', { anyFolder: true });
  const summary = `Sets ${listed(word.text.split('=', 1))}, which can change what programs do`;
  if (!isLiteral(word) || !SETTING.test(word.text)) return rating('unknown', summary);
  return rating('reads', summary, { asks: true, key: [word.text] });
}

/** Rates a program with its expanded arguments, and whatever it runs in its turn. */
export function rateCommand(words: readonly Argument[], context: CommandContext): Rating {
  const [program, ...args] = words;
  if (!program) return rating('reads', 'Changes nothing', { anyFolder: true });
  if (context.depth > MAX_WRAPPER_DEPTH || !context.disk.spend(words.length + 50 * context.depth)) {
    return rating('unknown', 'Is too large to analyse', { pathsComplete: false });
  }
  const result = rateProgram(program, args, context);
  const hidden = words.find((word) => !isLiteral(word));
  if (!hidden) return result;
  const summary = `Depends on ${listed([hidden.text])}, which is only known when it runs`;
  return { ...atLeast(result, 'unknown', summary), pathsComplete: false };
}

function rateProgram(program: Word, args: readonly Argument[], context: CommandContext): Rating {
  const { depth, written, isPackage } = context;
  const { origin, realPath } = isPackage
    ? ({ origin: 'workspace', realPath: undefined } as const)
    : locateProgram(program.shape, context, { inShell: depth === 0, written });
  const isOwn = [program.shape, realPath ?? ''].some((word) => isCallkeeper(word, args[0]?.text, context));
  const spelled = isPackage ? program.shape.replace(/(?<=.)@[\w.^~-]*$/, '') : basename(program.shape);
  const name = isOwn ? 'callkeeper' : programName(spelled).replace(/^(python|pip)3(\.\d+)?$/, '$1');
  const found = lookUp(name, args, context);
  if (!('entry' in found)) return rateUnlisted(program, args, found.knownStart, context);

  let result = rateEntry(found);
  if (found.entry.runs) result = withInnerCommand(result, found, context);
  else if (/^(node|bun|tsx|deno)$/.test(name)) result = rateOwnCommand(result, args, context);
  const followed = found.entry.runs && found.sorted.unlisted.length === 0;
  if (result.risk === 'unknown' && !followed) result = withWrapped(result, [program, ...args], context);
  if (found.run.folder !== context.folder) {
    result = { ...result, key: [...result.key, 'in', shownPath(found.run.folder, context.disk)] };
  }
  if (origin === 'installed' && spelled === spelled.toLowerCase()) return result;

  const path = realPath ? shownPath(realPath, context.disk).replace(/^[^/]+$/, './$&') : program.text;
  const key = [path, ...result.key.slice(result.key[0] === name ? 1 : 0)];
  if (isOwn && (isPackage || origin !== 'workspace')) return { ...result, key };
  if (origin === 'workspace' && (isOwn || found.entry.projectTool) && spelled === basename(spelled)) {
    return { ...atLeast(result, 'changes', `Runs the project's ${name}`), key };
  }
  return atLeast(result, 'unknown', `Runs ${listed([path])}, which may not be the usual ${name}`);
}

/** `timeout 5 make`, `env CI=1 make`, `npx vitest`: the table says which operand starts the command. */
function withInnerCommand(outer: Rating, { entry, run }: Found, context: CommandContext): Rating {
  const operands = run.operands
    .slice(entry.runs?.from)
    .map((text) => ({ ...literalWord(text), unordered: run.unordered.has(text) }));
  const start = operands.findIndex(({ text }) => !/^\w+=/.test(text));
  const setsVariables = /^(env|cross-env)$/.test(run.command) ? start : 0;
  if (start < 0) return atLeast(outer, 'unknown', `Runs ${run.command} with no command`);
  const isPackage = entry.runs?.as === 'package';
  const inner = rateCommand(operands.slice(setsVariables), {
    ...context,
    depth: context.depth + 1,
    isPackage,
  });
  const variables = operands.slice(0, setsVariables).map(rateAssignment);
  // A wrapper that is harmless itself, such as `timeout`, needs no place in a grant.
  const key = [...(isHarmless(outer) ? [] : [outer]), ...variables, inner].flatMap((part) => part.key);
  const result = { ...combine(inner, outer, ...variables), key };
  return inner.userDecision ? { ...result, summary: inner.summary } : result;
}

/** `node …/cli.js accept`, or any unknown program that is handed Callkeeper's command line. */
function rateOwnCommand(current: Rating, args: readonly Argument[], context: CommandContext): Rating {
  const at = args.findIndex(({ shape }, index) => isCallkeeper(shape, args[index + 1]?.text, context));
  const found = at < 0 ? {} : lookUp('callkeeper', args.slice(at + 1), context);
  if (!('entry' in found)) return current;
  const own = rateEntry(found);
  if (own.userDecision) return { ...combine(own, current), summary: own.summary };
  // A copy in the workspace is the project's code, whatever it is called.
  const script = context.disk.realPath(args[at]?.text ?? '', context.folder);
  const isInstalled = at === 0 && current.risk === 'changes' && !context.disk.inWorkspace(script);
  return isInstalled ? { ...own, key: [script, ...own.key.slice(1)] } : current;
}

function rateUnlisted(
  program: Word,
  args: readonly Argument[],
  knownStart: string | undefined,
  context: CommandContext,
): Rating {
  const summary = knownStart
    ? `Runs ${knownStart} in a way that Callkeeper does not know`
    : `Runs ${listed([program.text])}, a program that Callkeeper does not know`;
  // Any argument that names a file may be read.
  const files = args
    .map(({ shape }) => shape.replace(/^--?[\w-]+=/, ''))
    .filter((name) => name !== '' && name.length <= MAX_PATH_WORD && context.disk.stat(name, context.folder));
  const result = withPaths(rating('unknown', summary), named('reads', files), context, false);
  const wrapped = withWrapped(result, [program, ...args], context);
  return wrapped === result ? rateOwnCommand(result, args, context) : wrapped;
}

/** Adds what `sh -c`, `xargs`, `ssh` and the like run. That can make them drastic, but never known. */
function withWrapped(outer: Rating, words: readonly Word[], context: CommandContext): Rating {
  const wrapped = unwrap({ words, within: [], input: context.input });
  if (!wrapped) return outer;
  const { commands = [], script, remote, doubtful } = wrapped;
  const depth = context.depth + 1;
  const name = programName(words[0]?.text ?? '');
  const inner = commands.map((each) => rateCommand(each, { ...context, depth, isPackage: false }));
  if (script) inner.push(context.rateScript(script.shape, context.folder, depth));
  const [first = outer, ...others] = inner;
  const all = combine(first, ...others);

  let result: Rating = { ...combine(all, outer), pathsComplete: all.pathsComplete && !doubtful };
  const then = `${all.summary.charAt(0).toLowerCase()}${all.summary.slice(1)}`;
  if (all !== outer && all.risk !== 'unknown') result = { ...result, summary: `Through ${name}: ${then}` };
  if (remote) result = { ...result, summary: `On ${remote}: ${then}`, network: true, pathsComplete: false };
  if (script && !isLiteral(script) && context.piped && !remote) {
    result = atLeast(result, 'drastic', `Runs whatever is piped into ${name}`);
  }
  const asRoot = /^(sudo|doas|su|pkexec|runuser)$/.test(name);
  return asRoot ? { ...result, risk: 'drastic', summary: `As another user: ${then}` } : result;
}
