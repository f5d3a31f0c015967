import { drastic, reads, unknown, type Entry, type Family, type Invocation } from '../table/entry';

const DESTROYS =
  /^(delete|remove|rm|rb|terminate|destroy|purge|deregister|revoke|disable|detach|stop|reset|deallocate)(-|$)/;
const ALTERS =
  /^(create|update|put|set|add|modify|attach|deploy|run|start|restart|reboot|invoke|execute|import|restore|cp|mv|sync|rsync|mb|ssh|scp|up|submit|publish|send)(-|$)/;
const REVEALS = /secret|password|credential|token|keys?$|login|decrypt/;
/** Of the `get-` verbs, many write a file or hand out access. */
const LOOKS = /^((list|describe)(-|$)|(ls|show|get-caller-identity|get-iam-policy|get-value)$)/;

/**
 * These programs have thousands of commands, named by one convention: groups, then a verb, then its
 * targets. The verb is the first of the leading words that the convention knows.
 */
function verbOf({ command, operands }: Invocation): string {
  if (command === 'aws') return operands[1] ?? '';
  // gcloud has groups named `run` and `deploy`.
  const words = operands.slice(command === 'gcloud' ? 1 : 0);
  return words.find((word) => [DESTROYS, ALTERS, LOOKS].some((verbs) => verbs.test(word))) ?? '';
}

const shown = ({ command, operands }: Invocation) => [command, ...operands.slice(0, 5)].join(' ');

function onlyLooks(run: Invocation): boolean {
  const verb = verbOf(run);
  // In `gcloud compute instances suspend list`, the last word is a name. Only aws fixes the verb's place.
  const groups = run.operands.slice(0, run.operands.indexOf(verb));
  const placed =
    run.command === 'aws' ||
    groups.length <= 1 ||
    /(s|config|account|group|vm|app)$/.test(groups.at(-1) ?? '');
  return LOOKS.test(verb) && placed && !run.operands.some((word) => REVEALS.test(word));
}

function cloud(
  program: string,
  flags: string,
  examples: Record<'looks' | 'destroys' | 'alters' | 'other', string>,
): Entry {
  return unknown(program, (run) => `Runs ${shown(run)}, which Callkeeper does not know`, examples.other, {
    network: true,
    flags,
    keyFlags: '--profile= --region= --project= --zone= --subscription= -g= --resource-group=',
    anyFlags: true,
    operands: 'key',
    cases: [
      drastic(
        (run) => DESTROYS.test(verbOf(run)),
        (run) => `Deletes or stops cloud resources: ${shown(run)}`,
        examples.destroys,
      ),
      drastic(
        (run) => ALTERS.test(verbOf(run)),
        (run) => `Changes cloud resources: ${shown(run)}`,
        examples.alters,
      ),
      reads(onlyLooks, (run) => `Reads from the cloud: ${shown(run)}`, examples.looks, {
        counterexamples: [examples.destroys, `${examples.looks} --profile prod`],
      }),
    ],
  });
}

export const CLOUD: Family = [
  cloud('aws', '--output= --query= --max-items= --no-cli-pager --no-paginate --human-readable', {
    looks: 'aws s3 ls',
    destroys: 'aws s3 rm s3://bucket --recursive',
    alters: 'aws --region x ec2 run-instances',
    other: 'aws secretsmanager get-secret-value',
  }),
  cloud('gcloud', '--format= --filter= --limit= --sort-by=', {
    looks: 'gcloud compute instances list',
    destroys: 'gcloud compute instances delete list',
    alters: 'gcloud run deploy web',
    other: 'gcloud compute instances suspend list',
  }),
  cloud('az', '-o= --output= --query=', {
    looks: 'az vm list -o table',
    destroys: 'az group delete -n prod',
    alters: 'az vm create -n a',
    other: 'az storage account keys list',
  }),
];
