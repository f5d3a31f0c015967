import type { Grant, Grants } from '../../approvals/grants';
import { choose } from '../choose';
import { inform, notify } from '../notices';
import { dateAndTime } from '../pages/times';

function describeScope({ session, lapsed }: Grant): string {
  if (lapsed) return 'Lapsed, because the tool or its helper changed';
  return session ? `For a session of ${session.agent}` : 'Always in this workspace';
}

export async function showGrants(grants: Grants): Promise<void> {
  for (const text of grants.problems()) notify({ level: 'warning', text });
  const all = grants.list();
  const options = all.map((grant) => ({
    value: [grant],
    icon: 'trash',
    label: grant.label,
    detail: `${describeScope(grant)} · ${dateAndTime(grant.grantedAt)}`,
  }));
  const revoked = await choose(
    {
      title: 'Grants',
      placeholder: 'Choose one to revoke it',
      empty: 'Nothing is granted in this workspace.',
    },
    all.length > 1
      ? [...options, { value: all, icon: 'clear-all', label: `Revoke all ${all.length}` }]
      : options,
  );
  if (!revoked) return;
  for (const { id } of revoked) grants.revoke(id);
  const what =
    revoked.length === 1 ? `The grant for ${revoked[0]?.label} is` : `${revoked.length} grants are`;
  inform(
    `${what} revoked.`,
    revoked.length < all.length ? { 'Revoke Another': () => showGrants(grants) } : {},
  );
}
