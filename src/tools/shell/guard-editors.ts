import { programName, type Word } from '../../bash/words';

const EDIT = 'Read and change files with your file tools, or with sed.';
const INFO = /^(-h|--help|-V|--version)$/;

interface Interactive {
  readonly names: RegExp;
  /** Whether these arguments make it wait for a person. */
  readonly waits: (args: string[]) => boolean;
  readonly advice: string;
}

const unless = (flag: RegExp) => (args: string[]) => !args.some((arg) => flag.test(arg));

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
];

/** What to do instead, if a command opens an editor and waits until someone closes it. */
export function editorAdvice(words: readonly Word[]): string | undefined {
  const [program = '', ...args] = words.map(({ text }) => text);
  if (args.some((arg) => INFO.test(arg))) return undefined;
  return INTERACTIVE.find(({ names, waits }) => names.test(programName(program)) && waits(args))?.advice;
}
