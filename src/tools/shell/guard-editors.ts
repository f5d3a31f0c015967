import { programName, type Word } from '../../bash/words';

const EDIT = 'Read and change files with your file tools, or with sed.';
const INFO = /^(-h|--help|-V|--version)$/;

interface Interactive {
  readonly names: RegExp;
  /** Whether these arguments make it wait for a person. */
  readonly waits: (args: string[]) => boolean;
  /** It takes its answers from a pipe or a file as well. */
  readonly readsStdin?: true;
  readonly advice: string;
}

const unless = (flag: RegExp) => (args: string[]) => !args.some((arg) => flag.test(arg));

const hasFlag = (args: string[], flag: RegExp) => args.some((arg) => flag.test(arg));

const INTERACTIVE: readonly Interactive[] = [
  {
    names: /^(vi|[gnm]?vim(diff)?|vim\.\w+)$/,
    waits: unless(/^(-[a-zA-Z]*[eEsSl]|--headless|-v)$|(^\+?|\|\s*):?(w?q(uit)?a?(ll)?|xa?|cq)!?$/),
    advice: `${EDIT} To script it, pass -es.`,
  },
  {
    names: /^emacs$/,
    waits: unless(/^--?(batch|script|daemon)/),
    advice: `${EDIT} To script it, pass --batch.`,
  },
  {
    names: /^(nano|pico|micro|hx|joe|mcedit|sensible-editor)$/,
    waits: unless(/^--?(health|grammar|plugin)/),
    advice: EDIT,
  },
  {
    names: /^(code(-insiders)?|codium|cursor|subl|zed|mate)$/,
    waits: (args) => args.includes('--wait') || args.includes('-w'),
    advice: 'Leave out --wait to only show the file to the user.',
  },
  {
    names: /^git$/,
    waits: ([command, ...rest]) => command === 'mergetool' && unless(/^(-t|--tool)/)(rest),
    advice: 'Edit the conflicts yourself, or pass --ours or --theirs to git checkout. Then run git add.',
  },
  {
    // With no input these do nothing, and still exit with 0.
    names: /^git$/,
    waits: ([command = '', ...rest]) =>
      (/^(add|checkout|reset|restore|stash)$/.test(command) &&
        !/^(show|list)$/.test(rest[0] ?? '') &&
        hasFlag(rest, /^(-p|--patch)$/)) ||
      (command === 'add' && hasFlag(rest, /^(-i|--interactive)$/)) ||
      (command === 'clean' && hasFlag(rest, /^(-[dfxX]*i[dfxX]*|--interactive)$/)),
    readsStdin: true,
    advice:
      'Leave out -p or -i, and name the files. For part of a file, write a patch and use git apply --cached.',
  },
  {
    // So does this. Of -i and -f, the later counts.
    names: /^rm$/,
    waits: (args) => {
      const options = args.slice(0, args.includes('--') ? args.indexOf('--') : undefined);
      const last = options.findLast((arg) => /^(-[dfirRv]*[fi][dfirRv]*|--force|--interactive.*)$/.test(arg));
      return /^(-[^-]*i[^f]*|--interactive(=always)?)$/.test(last ?? '');
    },
    readsStdin: true,
    advice: 'Leave out -i.',
  },
];

/** What to do instead, if a command opens an editor or a menu, and waits for someone to use it. */
export function editorAdvice(words: readonly Word[], mayHaveStdin: boolean): string | undefined {
  const [program = '', ...args] = words.map(({ text }) => text);
  if (args.some((arg) => INFO.test(arg))) return undefined;
  const found = INTERACTIVE.find(({ names, waits }) => names.test(programName(program)) && waits(args));
  return found?.readsStdin && mayHaveStdin ? undefined : found?.advice;
}
