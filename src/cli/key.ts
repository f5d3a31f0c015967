import type { Command } from 'commander';
import { stateHome } from '../state/workspace-paths';
import { backUpKey, openBackup } from '../records/keys/backup';
import { ReadingKeys } from '../records/keys/reading-keys';
import { askPassphrase } from './key-passphrase';
import { say } from './terminal';

const LOCATIONS = {
  file: 'The reading key is in an owner-only file in the state folder.',
  editor: "The reading key is in the editor's SecretStorage.",
  missing:
    'The reading key is not in its file. It was moved into SecretStorage, or is lost. "callkeeper key unlock BACKUP" restores it.',
  none: 'There is no reading key yet. The first record makes one.',
};

export function addKeyCommands(program: Command): void {
  const key = program.command('key').description('back up and restore the key that reads the journal');

  key
    .command('status')
    .description('say where the reading key is')
    .action(async () => say(LOCATIONS[await new ReadingKeys(stateHome()).location()]));

  key
    .command('backup')
    .description('write the reading key to a new file, under a passphrase')
    .argument('<file>')
    .action(async (file: string) => {
      await backUpKey(new ReadingKeys(stateHome()), file, await askPassphrase({ twice: true }));
      say('The reading key is backed up. Keep the file and its passphrase: neither works without the other.');
    });

  key
    .command('unlock')
    .description('restore the reading key from a backup, as an owner-only file')
    .argument('<backup>')
    .action(async (backup: string) => {
      await new ReadingKeys(stateHome()).store(await openBackup(backup, await askPassphrase()), 'file');
      say('The key is restored, and the history that it reads is unlocked.');
    });
}
