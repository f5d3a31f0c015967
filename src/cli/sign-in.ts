import { visibleText } from '../text/visible-text';
import { Secrets } from '../secrets/secrets';
import { withOwnHelpers, type ConfigSource } from './own-helpers';

/** The tokens go to the secret store, where a running host finds them at its next request. */
export async function signIn(source: ConfigSource, name: string): Promise<void> {
  new Secrets(source).requireStore();
  const openUrl = (url: string) =>
    Promise.resolve(console.log(`Open this address in a browser on this machine:\n${url}`));
  await withOwnHelpers(source, { openUrl }, async (helpers) => {
    await helpers.signIn(name);
    const { state } = await helpers.start(name);
    if ('cause' in state) throw new Error(`Signed in, but ${name} does not work yet. ${state.cause}`);
    console.log(`Signed in to ${visibleText(name)}.`);
  });
}
