import type { Scope } from '../../config/live-config';
import { helperSchema } from '../../config/schema/helper';
import type { ImportedHelper } from '../import/place';
import type { PlanContext } from '../import/plan-context';

/** The config and the secrets as they would be with these helpers imported, to plan the next step on. */
export function afterImport(context: PlanContext, helpers: readonly ImportedHelper[]): PlanContext {
  const { paths, config, secrets } = context;
  const tokens = new Map(helpers.flatMap((helper) => Object.entries(helper.secrets)));
  const addedTo = (scope: Scope) => helpers.filter((helper) => helper.scope === scope);
  const parsed = (scope: Scope) =>
    Object.fromEntries(addedTo(scope).map(({ name, helper }) => [name, helperSchema.parse(helper)]));
  const inForce = { ...parsed('user'), ...config.current.mcpServers, ...parsed('workspace') };
  return {
    paths,
    config: {
      files: config.files,
      problems: config.problems,
      current: { ...config.current, mcpServers: inForce },
      written(scope) {
        const { file, settings } = config.written(scope);
        const added = Object.fromEntries(addedTo(scope).map(({ name, helper }) => [name, helper]));
        return { file, settings: { ...settings, mcpServers: { ...settings.mcpServers, ...added } } };
      },
    },
    secrets: {
      names: () => [...secrets.names(), ...tokens.keys()],
      peek: (name) => tokens.get(name) ?? secrets.peek(name),
      storeOf: (name) => secrets.storeOf(name),
    },
  };
}
