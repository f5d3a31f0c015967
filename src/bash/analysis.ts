import { MAX_SCRIPT_LENGTH, parseScript, type Command, type Script } from './parse';
import { isLiteral, programName, type Word } from './words';
import { unwrap } from './wrappers';

export const MAX_WRAPPER_DEPTH = 16;
/** Their scripts are not Bash, so what they run is not known. */
const OTHER_SHELLS = /^(pwsh|powershell|cmd)(\.exe)?$/i;

export interface AnalyzedCommand extends Command {
  /** The host that it runs on, when `ssh` took it there. */
  readonly remote?: string;
  /** It is a wrapper, such as `sudo` or `xargs`. What it runs is listed after it. */
  readonly wraps: boolean;
}

/** Everything that a command line may run, seen through wrappers, `sh -c` and `ssh`. */
export interface CommandAnalysis {
  /** The line as the first shell reads it. */
  readonly script: Script;
  readonly commands: AnalyzedCommand[];
  /** The files that it redirects to or from. */
  readonly files: Word[];
  /** It may run commands that are not listed. */
  opaque: boolean;
}

export function analyzeCommand(line: string): CommandAnalysis {
  const analysis: CommandAnalysis = { script: parseScript(line), commands: [], files: [], opaque: false };
  // Bounds the total work: each wrapper's script is parsed anew, and one here-document can feed many wrappers.
  let budget = 2 * MAX_SCRIPT_LENGTH;

  function addScript(script: Script, remote: string | undefined, depth: number): void {
    analysis.opaque ||= script.opaque;
    for (const file of script.files) analysis.files.push(file);
    for (const command of script.commands) addCommand(command, remote, depth);
  }

  function addCommand(command: Command, remote: string | undefined, depth: number): void {
    const [program] = command.words;
    if (!program) return;
    const wrapped = unwrap(command);
    analysis.commands.push({ ...command, remote, wraps: wrapped !== undefined });
    analysis.opaque ||= !isLiteral(program) || wrapped?.doubtful === true;
    analysis.opaque ||= OTHER_SHELLS.test(programName(program.text));
    if (!wrapped) return;

    budget -= 64 + (wrapped.script?.shape.length ?? command.words.length);
    if (depth === MAX_WRAPPER_DEPTH || budget < 0) {
      analysis.opaque = true;
      return;
    }
    const within = wrapped.setting ? [...command.within, wrapped.setting] : command.within;
    for (const words of wrapped.commands ?? []) addCommand({ ...command, words, within }, remote, depth + 1);
    if (!wrapped.script) return;
    // In `sh -c "$x"`, the variable can hold any command.
    analysis.opaque ||= !isLiteral(wrapped.script);
    addScript(parseScript(wrapped.script.shape, within), wrapped.remote ?? remote, depth + 1);
  }

  addScript(analysis.script, undefined, 0);
  return analysis;
}
