import { MAX_SCRIPT_LENGTH, parseScript, type Command, type Script } from './parse';
import { isLiteral, type Word } from './words';
import { unwrap } from './wrappers';

export const MAX_WRAPPER_DEPTH = 16;

export interface ReachedCommand extends Command {
  /** The host that it runs on, when `ssh` took it there. */
  readonly remote?: string;
  /** It is here to run the commands that follow it. */
  readonly wraps: boolean;
}

/** Everything that a command line may run, seen through wrappers, `sh -c` and `ssh`. */
export interface CommandAnalysis {
  /** The line as the first shell reads it. */
  readonly script: Script;
  readonly commands: ReachedCommand[];
  readonly files: Word[];
  /** It may run commands that are not listed. */
  opaque: boolean;
}

export function analyzeCommand(line: string): CommandAnalysis {
  const reach: CommandAnalysis = { script: parseScript(line), commands: [], files: [], opaque: false };
  // Each wrapper has its text read again, and one here-document can feed many of them.
  let budget = 2 * MAX_SCRIPT_LENGTH;

  function addScript(script: Script, remote: string | undefined, depth: number): void {
    reach.opaque ||= script.opaque;
    for (const file of script.files) reach.files.push(file);
    for (const command of script.commands) addCommand(command, remote, depth);
  }

  function addCommand(command: Command, remote: string | undefined, depth: number): void {
    const [program] = command.words;
    if (!program) return;
    const wrapped = unwrap(command);
    reach.commands.push({ ...command, remote, wraps: wrapped !== undefined });
    reach.opaque ||= !isLiteral(program) || wrapped?.doubtful === true;
    if (!wrapped) return;

    budget -= 64 + (wrapped.script?.shape.length ?? command.words.length);
    if (depth === MAX_WRAPPER_DEPTH || budget < 0) {
      reach.opaque = true;
      return;
    }
    const within = wrapped.setting ? [...command.within, wrapped.setting] : command.within;
    for (const words of wrapped.commands ?? []) addCommand({ ...command, words, within }, remote, depth + 1);
    if (!wrapped.script) return;
    // What an expansion puts into shell source can be any command at all.
    reach.opaque ||= !isLiteral(wrapped.script);
    addScript(parseScript(wrapped.script.shape, within), wrapped.remote ?? remote, depth + 1);
  }

  addScript(reach.script, undefined, 0);
  return reach;
}
