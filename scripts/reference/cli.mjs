// The command line as a page, from the built program's own help.
import { createRequire } from 'node:module';
import { capitalized, code, sentence, table } from './markdown.mjs';

const WORKSPACE = '--workspace';

function sectionsOf(command) {
  const help = command.createHelp();
  const name = help.commandUsage(command).replace(/ [[<].*/, '');
  const takesWorkspace = command.options.some(({ long }) => long === WORKSPACE);
  const options = command.options.filter(({ hidden, long }) => !hidden && long !== WORKSPACE);
  const usage = [
    name,
    takesWorkspace && `[${WORKSPACE} <dir>]`,
    command
      .usage()
      .replace('[options]', options.length > 0 ? '$&' : '')
      .trim(),
  ];
  const rows = [
    ...help.visibleArguments(command).map((one) => [one.name(), help.argumentDescription(one)]),
    ...options.map((one) => [one.flags, help.optionDescription(one)]),
  ];
  return [
    `## ${code(name)}`,
    sentence(capitalized(command.description())),
    `\`\`\`sh\n${usage.filter(Boolean).join(' ')}\n\`\`\``,
    table(
      ['Takes', 'Meaning'],
      rows.filter(([, about]) => about).map(([term, about]) => [code(term), sentence(about)]),
    ),
    ...subcommandsOf(command).flatMap(sectionsOf),
  ];
}

const subcommandsOf = (command) =>
  command
    .createHelp()
    .visibleCommands(command)
    .filter((one) => one.name() !== 'help');

export function cliPage() {
  const { createProgram } = createRequire(import.meta.url)('../../dist/program.js');
  return [
    '# The command line',
    'Every command takes `--help`. Without `--workspace`, it acts on [the workspace of the current folder](hosts.md#which-workspace).',
    ...subcommandsOf(createProgram()).flatMap(sectionsOf),
  ];
}
