import type { Grant, Grants } from '../../approvals/grants';
import { chooseMany } from '../choose';
import { inform, notify } from '../notices';

function describeScope({ session, lapsed }: Grant): string {
  if (lapsed) return 'Lapsed, because the tool or its helper changed';
  return session ? `For a session of ${session.agent}` : 'Always in this workspace';
}

export async function showGrants(grants: Grants): Promise<void> {
  for (const text of grants.problems()) notify({ level: 'warning', text });
  const revoked = await chooseMany(
    { title: 'Grants', placeholder: 'Tick those to revoke', empty: 'Nothing is granted in this workspace.' },
    grants.list().map((grant) => ({
      value: grant.id,
      label: grant.label,
      detail: `${describeScope(grant)} · ${new Date(grant.grantedAt).toLocaleString()}`,
    })),
  );
  if (!revoked?.length) return;
  for (const id of revoked) grants.revoke(id);
  inform(revoked.length === 1 ? 'The grant is revoked.' : `${revoked.length} grants are revoked.`);
}
