import { changes, drastic, each, named, reads, unknown, type Family, type Invocation } from '../table/entry';

/** The kinds in `get pods web`, `get pods,secrets` and `get pod/a secret/b`. */
function kindsOf({ operands }: Invocation): string[] {
  const typed = operands.filter((word, at) => at === 0 || word.includes('/'));
  return [...new Set(typed.map((word) => word.split('/')[0] ?? ''))];
}

const deletesOnePod = (run: Invocation) =>
  /^(po|pods?)( |\/)[\w.-]+$/.test(run.operands.join(' ')) && !run.has('--all -A -l --force');

const KUBECTL = [
  reads(
    'kubectl get|describe|top|explain',
    'Reads %s from the cluster',
    ['kubectl get pods', 'kubectl get pods a -o wide'],
    {
      flags:
        '-o= --output= -l= --selector= -w --watch --show-labels --no-headers --sort-by= --field-selector=',
      keyFlags: '-A --all-namespaces',
      operands: 'text',
      key: (run) => [
        ...kindsOf(run),
        ...run.values('-o --output').filter((format) => format.includes('-file')),
      ],
      counterexamples: [
        'kubectl get secrets',
        'kubectl get pods -A',
        'kubectl --context prod get pods',
        'kubectl get pods -n x',
      ],
    },
  ),
  reads('kubectl logs', 'Prints the log of %s', 'kubectl logs -f web', {
    flags: '-f -p -c= -l= --follow --previous --container= --tail= --since= --timestamps',
    operands: 'text',
  }),
  reads('kubectl version|cluster-info|api-resources', 'Reads from the cluster', 'kubectl version', {
    flags: '--client',
  }),
  reads(
    'kubectl config current-context|get-contexts',
    'Names the clusters',
    'kubectl config current-context',
  ),
  reads('kubectl rollout status|history', 'Reads %s from the cluster', 'kubectl rollout status deploy/web'),
  changes('kubectl port-forward', 'Opens a local port to %s', 'kubectl port-forward web 8080'),
  drastic(
    'kubectl delete',
    'Deletes from the cluster: %s',
    ['kubectl delete ns prod', 'kubectl delete pod --all'],
    {
      flags: '--all -A -l= --force',
      cases: [
        changes(deletesOnePod, 'Deletes one pod: %s', 'kubectl delete pod a', {
          counterexamples: [
            'kubectl delete pod b',
            'kubectl delete pod a -n prod',
            'kubectl delete pod a --force',
          ],
        }),
      ],
    },
  ),
  drastic(
    'kubectl apply|create|replace|patch|edit|set|scale|label|annotate|drain|cordon|taint|rollout|run|expose',
    'Changes what runs in the cluster',
    'kubectl apply -f a.txt',
    {
      flags: '--dry-run=? -o= --output=',
      readFlags: '-f= --filename=',
      cases: [
        reads(
          (run) =>
            /^(client|server)$/.test(run.values('--dry-run').join()) && / (apply|create)$/.test(run.command),
          'Shows what would change in the cluster',
          'kubectl apply --dry-run=client -f a.txt',
          { counterexamples: ['kubectl apply --dry-run=none -f a.txt'] },
        ),
      ],
    },
  ),
  drastic(
    'kubectl config use-context|set-context',
    'Points later commands at another cluster',
    'kubectl config use-context a',
  ),
  unknown('kubectl exec|cp|debug', 'Acts inside a pod', 'kubectl exec web -- sh', { anyFlags: true }),
];

const HELM = [
  reads(
    'helm list|ls|status|history|show|search|lint|template|version',
    'Reads charts and releases',
    'helm list',
    {
      flags: '-o= --output= --set= --version=',
      keyFlags: '-A --all-namespaces',
      readFlags: '-f= --values=',
      counterexamples: ['helm template x --post-renderer ./ls'],
    },
  ),
  drastic('helm install|upgrade|rollback', 'Changes what runs in the cluster: %s', 'helm upgrade web .'),
  drastic('helm uninstall|delete|del|un', 'Deletes the release %s from the cluster', 'helm uninstall web'),
];

const IAC = 'terraform|tofu';
const TERRAFORM = [
  changes(
    `${IAC} init|validate|plan|providers|version`,
    'Prepares or plans, and changes no infrastructure',
    'terraform plan',
    {
      flags: '-no-color -input= -compact-warnings -detailed-exitcode',
      keyFlags: '-upgrade -var= -var-file= -target= -destroy -backend=',
      writeFlags: '-out=',
      counterexamples: ['terraform apply', 'terraform -chdir=prod plan', 'terraform plan -lock=false'],
    },
  ),
  changes(`${IAC} fmt`, 'Reformats the configuration', 'terraform fmt -recursive', {
    flags: '-check -diff -recursive',
    operands: ({ operands }) => named('writes', operands, { recursive: 'all' }),
    network: false,
  }),
  changes(`${IAC} show|output`, 'Prints the state, which may hold secrets', 'terraform output', {
    keyFlags: '-json -raw',
  }),
  changes(
    `${IAC} state|workspace list|show`,
    'Prints the state, which may hold secrets',
    'terraform state list',
  ),
  drastic(
    `${IAC} apply|import|taint|refresh|force-unlock`,
    'Changes real infrastructure',
    'terraform apply -auto-approve',
  ),
  drastic(`${IAC} destroy`, 'Destroys real infrastructure', 'terraform destroy'),
  drastic(
    `${IAC} state|workspace rm|mv|push|delete|select`,
    'Changes which infrastructure is tracked',
    'terraform state rm a',
  ),
];

export const CLUSTERS: Family = [
  { sharedBy: 'kubectl|helm', keyFlags: '-n= --namespace= --context= --kube-context= --kubeconfig=' },
  { sharedBy: IAC, singleDash: true, beforeVerbOnly: true, keyFlags: '-chdir=' },
  ...each({ network: true, operands: 'key' }, [...KUBECTL, ...HELM, ...TERRAFORM]),
];
