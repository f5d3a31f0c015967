import { relative } from 'node:path';
import { isInside, isRemote } from '../fs/paths';
import type { CallFacts } from './call-facts';
import { statsOf } from './named-files';
import type { ApprovalRequest } from './request';
import type { CredentialRead } from './credential-reads';
import type { ProtectedWrite } from './protected-writes';

/** One plain line on what a call could do, with the gravest thing first. It has no full stop. */
export function describeRisk(
  facts: CallFacts,
  written: ProtectedWrite | undefined,
  credentials: readonly CredentialRead[],
): string {
  const { assessment } = facts.shell ?? {};
  const verb = written?.isSure ? 'Changes' : 'May change';
  const special = [
    assessment?.userDecision?.replace(/\.$/, ''),
    written && `${verb} ${written.kind}: ${shortPath(written.path, facts)}`,
    describeCredentials(credentials, facts),
  ].filter((part) => part !== undefined);
  const usual = assessment?.summary ?? describeToolRisk(facts.request);
  if (special.length === 0) return usual;
  const isGraver = assessment?.risk === 'drastic' && assessment.userDecision === undefined;
  return (isGraver ? [usual, ...special] : special).join('. ');
}

function describeCredentials([first, ...others]: readonly CredentialRead[], facts: CallFacts) {
  if (!first) return undefined;
  const path = shortPath(first.named, facts);
  if (first.certainty === 'unsearched') return `Reads too many files under ${path} to rule out credentials`;
  const more = others.length > 0 ? ` and ${others.length} more` : '';
  return `${first.certainty === 'reads' ? 'Reads' : 'May read'} the credential file ${path}${more}`;
}

function describeToolRisk({ tool, action, args }: ApprovalRequest): string {
  if (tool.helper !== null) return describeClaims(tool.definition.annotations ?? {});
  const touched = action.paths?.findLast(({ access }) => access === 'write') ?? action.paths?.[0];
  if (!touched) return action.readOnly ? 'Only reads' : 'May make changes';
  const { path, place, access } = touched;
  const where = isRemote(path)
    ? 'on another machine'
    : `${place === 'workspace' ? 'in' : 'outside'} the workspace`;
  if (access === 'read') return `Reads ${where}`;
  const verb =
    args.command === 'delete' ? 'Deletes' : isRemote(path) || statsOf(path) ? 'Changes' : 'Creates';
  return `${verb} a file ${where}`;
}

function describeClaims({ readOnlyHint, destructiveHint }: Record<string, unknown>): string {
  if (readOnlyHint) return `Claims to be read-only${destructiveHint ? ' and destructive' : ''}`;
  if (destructiveHint === undefined) return 'Makes no claim: may be destructive';
  return destructiveHint ? 'Claims to be destructive' : 'Claims to make changes, but not destructive ones';
}

function shortPath(path: string, { workspaceFolders: [root, ...others] }: CallFacts): string {
  const isBelow = root !== undefined && others.length === 0 && !isRemote(path) && isInside(root, path);
  return isBelow ? relative(root, path) || 'the workspace' : path;
}
