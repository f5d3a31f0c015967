// There is no parser for PowerShell here. A line is rewritten as rough Bash, which is good for one
// thing only: to tell that a deny or ask rule cannot be about it.

/** Each cmdlet with its aliases. The first alias is its Unix counterpart. See about_Aliases. */
const CMDLETS: Record<string, readonly [string, ...string[]]> = {
  'Remove-Item': ['rm', 'del', 'erase', 'rd', 'ri', 'rmdir'],
  'Get-Content': ['cat', 'gc', 'type'],
  'Copy-Item': ['cp', 'copy', 'cpi'],
  'Move-Item': ['mv', 'move', 'mi'],
  'Rename-Item': ['mv', 'ren', 'rni'],
  'Set-Content': ['tee', 'sc'],
  'Add-Content': ['tee', 'ac'],
  'Out-File': ['tee'],
  'Clear-Content': ['truncate', 'clc'],
  'New-Item': ['touch', 'ni'],
  'Get-ChildItem': ['ls', 'dir', 'gci'],
  'Select-String': ['grep -r', 'sls', 'findstr'],
  'Set-Location': ['cd', 'chdir', 'sl'],
  'Push-Location': ['pushd'],
  'Stop-Process': ['kill', 'spps', 'taskkill'],
  'Invoke-WebRequest': ['curl', 'iwr', 'wget'],
  'Invoke-RestMethod': ['curl', 'irm'],
  'Write-Output': ['echo', 'write', 'write-host'],
};
const CMDLET_NAMED = new Map(
  Object.entries(CMDLETS)
    .flatMap(([cmdlet, aliases]) => [cmdlet, ...aliases].map((name) => [name.toLowerCase(), cmdlet] as const))
    .reverse(),
);
/** These take paths from a pipe, or from wildcards that also match dotfiles. */
const TAKES_PATHS = /^(Remove-Item|Get-Content|Copy-Item|Move-Item|Rename-Item|Clear-Content)$/;

/** Text that becomes code, another process, a new name for a command, or a call into .NET. */
const RUNS_ANYTHING =
  /(^|[\s;|({&])(iex|invoke-(expression|command|item)|icm|ii|start(-process|-job)?|saps|sajb|(set|new)-alias|sal|nal|function|add-type)(?=[\s(;|)}]|$)(?<!(npm|pnpm|yarn|bun|run) start)|\]::|\.\w+\(|`|@['"]/i;
/** Words that are worked out as it runs: splatting, a file read as a variable, and WSL's own shell. */
const HIDES_WORDS = /\s@\w|\$\{(?!env:)|(^|[\s;|({&])wsl(\.exe)?(\s|$)/i;
const SEPARATORS = /(\|\||\||(?<!>)&&?|[;(){}\r\n]|\$[\w:]+\s*=(?!=))/;
const KEYWORDS =
  /^(if|elseif|else|foreach|for|while|do|until|switch|try|catch|finally|return|throw|\.)(\s+|$)/i;

/**
 * The line's commands with their names as written, as cmdlets and as Unix programs. Undefined if it could
 * run anything.
 */
export function readingsAsBash(line: string): string[] | undefined {
  const plain = plainlyWritten(line);
  if (RUNS_ANYTHING.test(plain) || HIDES_WORDS.test(plain)) return undefined;
  const pieces = plain.split(SEPARATORS);
  const commands = pieces.flatMap((piece, at) => {
    const [, written, rest] = /^(\S+)(.*)$/s.exec(piece.trim().replace(KEYWORDS, '')) ?? [];
    if (at % 2 === 1 || written === undefined || rest === undefined) return [];
    const name = written.replace(/\.(cmd|bat|ps1)(?=['"]?$)/i, '');
    const cmdlet = CMDLET_NAMED.get(name.toLowerCase().replace(/^.*\//, ''));
    const isOpenEnded = pieces[at - 1] === '|' || /[*?]/.test(rest);
    // What is in brackets after a command is worked out, and becomes its argument.
    const takesResult = pieces[at + 1] === '(' && !/^[$@]$/.test(name);
    const unknown = takesResult || (cmdlet && TAKES_PATHS.test(cmdlet) && isOpenEnded) ? ' $_' : '';
    const unix = cmdlet ? `${CMDLETS[cmdlet]?.[0]}${rest.replace(/\s-\w+/g, lowerCase)}` : name + rest;
    return [[name + rest, (cmdlet ?? name) + rest, unix + unknown]];
  });
  return [0, 1, 2].map((reading) => commands.map((forms) => forms[reading]).join('\n'));
}

/** PowerShell takes typographic quotes, dashes and spaces for plain ones, and has several ways to give a path. */
function plainlyWritten(line: string): string {
  return line
    .replace(/[\u2018-\u201b]/g, "'")
    .replace(/[\u201c-\u201e]/g, '"')
    .replace(/[\u2013-\u2015]/g, '-')
    .replace(/[^\S\r\n]|\u0085/g, ' ')
    .replaceAll('\\', '/')
    .replace(/(Microsoft\.PowerShell\.Core\/)?FileSystem::/gi, '')
    .replace(/( -\w+):/g, '$1 ')
    .replaceAll(',', ' ');
}

const lowerCase = (text: string) => text.toLowerCase();
