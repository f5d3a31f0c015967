import { Option, type Command } from 'commander';
import { text } from 'node:stream/consumers';
import { stateHome } from '../state/workspace-paths';
import { scrubLogs } from '../retention/stored-secrets';
import { isSecretName, Secrets } from '../secrets/secrets';
import { say } from './terminal';
import { askUnseen } from './key-passphrase';

const STORES = { file: 'owner-only file', editor: "VS Code's secret storage" };

export function storeInFileOption(): Option {
  return new Option(
    '--store-in-file',
    "keep secrets in an owner-only file, even if you chose VS Code's storage",
  );
}

export function addSecretCommands(program: Command): void {
  const command = program.command('secret');
  command.description('keep the values that a config names as ${secret:name}');
  const open = (storeInFile?: boolean) => new Secrets({ paths: { home: stateHome() }, storeInFile });

  command
    .command('set')
    .description('store a secret in an owner-only file; the value is asked for, or read from standard input')
    .argument('<name>')
    .addOption(storeInFileOption())
    .action(async (name: string, { storeInFile }: { storeInFile?: boolean }) => {
      if (!isSecretName(name)) throw new Error("A secret's name has up to 100 letters, digits and _ . -");
      const secrets = open(storeInFile);
      secrets.requireStore(name);
      const { stdin } = process;
      const [value = ''] = stdin.isTTY ? await askUnseen(`Value of ${name}: `) : [await text(stdin)];
      if (value.trim() === '') throw new Error('No value was given, so nothing was stored.');
      await secrets.set(name, value.replace(/\r?\n$/, ''));
      await scrubLogs(stateHome(), secrets.known());
      say(`Stored ${name}. A helper that is running gets it when it restarts.`);
    });

  command
    .command('list')
    .description('list the names of the secrets, never their values')
    .action(() => {
      const secrets = open();
      const lines = secrets.names().map((name) => `${name}\t${STORES[secrets.storeOf(name) ?? 'file']}`);
      say(lines.join('\n') || 'No secret is stored.');
    });

  command
    .command('delete')
    .description('remove a secret')
    .argument('<name>')
    .action(async (name: string) => {
      const secrets = open();
      if (!secrets.names().includes(name))
        throw new Error(`There is no secret ${name}. See: callkeeper secret list`);
      if (secrets.storeOf(name) === 'editor') {
        throw new Error(`${name} is in ${STORES.editor}. Run "Callkeeper: Delete Secret" there.`);
      }
      await secrets.delete(name);
      say(`Deleted ${name}.`);
    });
}
