import type { Command } from 'commander';
import { relative } from 'node:path';
import { realPath } from '../fs/real-path';
import { isInside } from '../fs/paths';
import { explainCommand, type ExplainedCommand, type Explanation } from '../approvals/explain-command';
import { quoteWords } from '../bash/words';
import { describeProblem } from '../config/live-config';
import { loginEnvironment } from '../processes/login-environment';
import { visibleText } from '../text/visible-text';
import { say } from './terminal';
import { openConfig, workspaceOption } from './workspace';

interface Options {
  workspace?: string;
  session?: string;
  json?: boolean;
}

const HEADLINES = { allow: 'Runs unasked', ask: 'Asks', deny: 'Denied', refuse: 'Refused' };
const PATHS_SHOWN = 8;

export function addExplainCommand(program: Command): void {
  program
    .command('explain')
    .description('say what would be decided for a shell command, and why; it runs nothing')
    .argument('<command...>', 'the command line in quotes, or its words after --')
    .addOption(workspaceOption())
    .option('--session <id>', "also count this session's grants")
    .option('--json', 'print one JSON object')
    .action(async (words: string[], { workspace, session, json }: Options) => {
      const command = words.length === 1 ? words.join('') : quoteWords(words);
      if (command.trim() === '') throw new Error("Give a command, as in: callkeeper explain 'git push'");
      const [{ paths, config }, env] = await Promise.all([openConfig(workspace), loginEnvironment()]);
      for (const problem of config.problems) say(describeProblem(problem), process.stderr);
      for (const { file } of config.pending) {
        say(`${file} is not accepted, so its allow rules do not count yet.`, process.stderr);
      }
      const here = realPath(process.cwd());
      const folder = paths.folders.some((root) => isInside(root, here)) ? here : (paths.folders[0] ?? here);
      const explanation = explainCommand(
        command,
        { paths, config: config.current, configFiles: config.files },
        { folder, env, sessionId: session },
      );
      console.log(json ? JSON.stringify(explanation) : describe(explanation));
    });
}

function describe({ decision, reason, summary, folder, commands, offers }: Explanation): string {
  const lines = [
    `${HEADLINES[decision]}. ${reason}`,
    `Risk: ${summary}`,
    `Folder: ${folder}`,
    ...commands.flatMap((command) => ['', ...describeCommand(command, folder)]),
  ];
  if (decision === 'ask') {
    lines.push('', offers.length > 0 ? 'The question would offer:' : 'The question would offer no grant.');
    lines.push(...offers.map(({ label, detail }) => `  ${label}: ${detail}`));
  }
  return lines.map((line) => visibleText(line)).join('\n');
}

function describeCommand(command: ExplainedCommand, folder: string): string[] {
  const { words, risk, summary, reads, writes, network, paths_complete: complete } = command;
  const list = (title: string, uses: ExplainedCommand['reads']) => {
    const names = uses.slice(0, PATHS_SHOWN).map(({ real_path: path, in_workspace: inside, recursive }) => {
      const name = inside ? relative(folder, path) || '.' : `${path} (outside the workspace)`;
      return recursive ? `${name} and what is in it` : name;
    });
    const more = uses.length > PATHS_SHOWN ? ` and ${uses.length - PATHS_SHOWN} more` : '';
    return uses.length > 0 ? [`  ${title}: ${names.join(', ')}${more}`] : [];
  };
  return [
    words.join(' '),
    `  ${summary} (${risk})`,
    ...list('Reads', reads),
    ...list('Writes', writes),
    ...(complete ? [] : ['  It may use other paths, which cannot be worked out.']),
    ...(network ? ['  It uses the network.'] : []),
  ];
}
