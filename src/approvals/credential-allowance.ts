import { pathMatcher } from '../patterns/path-glob';
import { namesCredentialFile } from '../tools/files/credential-files';
import { byGrant, byRule, type Allowance, type Permits } from './allowance';
import type { CallFacts } from './call-facts';
import { spellings } from './named-files';
import type { CompiledRule } from '../config/compiled-rules';
import type { CredentialRead } from './credential-reads';
import { coversLine } from './shell-allowance';

/** Only a rule that names a credential file, or a grant that was given for it, lets it be read unasked. */
export function credentialAllowance(
  file: CredentialRead,
  facts: CallFacts,
  { rules, grants }: Permits,
): Allowance | undefined {
  const { shell } = facts;
  return (
    byRule(rules.find((rule) => names(rule, file, facts))) ??
    byGrant(
      grants().find((grant) => grant.files?.includes(file.path) && (!shell || coversLine(grant, shell))),
    )
  );
}

function names({ command, path, glob = '' }: CompiledRule, file: CredentialRead, { shell }: CallFacts) {
  if (path) return !command && namesCredentialFile(glob) && spellings(file).some(path);
  if (!command || !shell) return false;
  if (command.is(shell.command)) return true;
  const { folder } = shell.context;
  const isNamedBy = (word: string) =>
    namesCredentialFile(word) && spellings(file).some(pathMatcher(word, [folder], { allows: true }));
  const { commands } = shell.analysis.script;
  return commands.some((each) => command.covers(each)) && command.operands.some(isNamedBy);
}
