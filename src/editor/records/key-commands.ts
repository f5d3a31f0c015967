import type { History } from '../../records/history';
import { SHORTEST_PASSPHRASE } from '../../records/keys/backup';
import { askText, choose } from '../choose';
import { storeOptions } from '../config/secrets';
import { chooseFile, chooseNewFile } from '../file-dialogs';
import { inform } from '../notices';

function askPassphrase(title: string, prompt: string, validateInput?: (text: string) => string | undefined) {
  return askText({ title, prompt, password: true, validateInput });
}

export async function moveReadingKey(history: History): Promise<void> {
  if ((await history.keys.location()) === 'editor')
    return inform('The reading key is in secret storage already.');
  const title = 'Move Reading Key';
  const passphrase = await askPassphrase(title, 'A passphrase for its backup, which is made first', (text) =>
    text.length < SHORTEST_PASSPHRASE ? `Use at least ${SHORTEST_PASSPHRASE} characters.` : undefined,
  );
  if (!passphrase) return;
  const differs = (text: string) => (text === passphrase ? undefined : 'The two differ.');
  if (!(await askPassphrase(title, 'The same passphrase again', differs))) return;
  const backup = await chooseNewFile('Save the Backup', 'callkeeper-reading-key.json');
  if (!backup) return;

  await history.moveKeyToEditor(backup, passphrase);
  inform(`The reading key is now in secret storage. Keep ${backup}: callkeeper log needs it, with --key.`);
}

export async function unlockFromBackup(history: History): Promise<void> {
  const title = 'Unlock History';
  const backup = await chooseFile("Open the Reading Key's Backup");
  const passphrase = backup && (await askPassphrase(title, "The backup's passphrase"));
  if (!backup || !passphrase) return;
  const places = storeOptions({
    editor: 'Only the editor can read the history.',
    file: 'callkeeper log can read it too.',
  });
  const place = await choose({ title, placeholder: 'Where should the key be kept?' }, places);
  if (!place) return;

  await history.unlock(backup, passphrase, place);
  if ((await history.status()) === 'open') inform('The history is unlocked.');
  else inform('That key is restored, but some of the history needs another.');
}
