import { changes, drastic, each, reads, unknown, type Family, type Invocation } from '../table/entry';

const OUTPUT_FLAGS = '--json= -q= --jq= -t= --template=';
const TEXT_FLAGS = '-t= --title= -b= --body= -l= --label= -a= --assignee= -m= --milestone=';

function apiMethod(run: Invocation): string {
  const sendsData = run.has('-f -F --field --raw-field --input');
  return run.values('-X --method').at(-1)?.toUpperCase() ?? (sendsData ? 'POST' : 'GET');
}

export const GH: Family = [
  { sharedBy: 'gh', keyFlags: '-R= --repo=' },
  ...each({ network: true, operands: 'key' }, [
    reads(
      'gh pr|issue|release|run|workflow|repo|label list|view|status|checks|diff|watch',
      'Reads from GitHub',
      ['gh release list', 'gh pr view 12 --json title'],
      {
        flags: `${OUTPUT_FLAGS} -L= --limit= -s= --state= --status= -S= --search= -A= --author= --assignee= -l= --label=
        --base= --head= --branch= --workflow= --job= --comments --log --log-failed --name-only --watch --exit-status`,
        operands: 'text',
        // A URL or an owner's name leads to another repository.
        key: ({ operands }) => operands.filter((word) => word.includes('/')),
        counterexamples: ['gh release delete v1 --yes', 'gh pr view 12 -R other/repo'],
      },
    ),
    reads('gh search code|issues|prs|repos', 'Searches GitHub', 'gh search issues x', {
      flags: `${OUTPUT_FLAGS} -L= --limit= --state=`,
      operands: 'text',
    }),
    reads('gh auth status', 'Shows who is signed in to GitHub', 'gh auth status', {
      counterexamples: ['gh auth status --show-token', 'gh auth token'],
    }),
    changes('gh pr|issue create', 'Opens a pull request or an issue on GitHub', 'gh pr create -t x -b y', {
      flags: `${TEXT_FLAGS} -d --draft -f --fill -r= --reviewer=`,
      keyFlags: '-B= --base= -H= --head=',
      readFlags: '-F= --body-file=',
    }),
    changes('gh pr|issue comment|edit|close|reopen|ready', 'Changes %s on GitHub', 'gh pr comment 12 -b x', {
      flags: `${TEXT_FLAGS} -c= --comment= --add-label= --remove-label=`,
      readFlags: '-F= --body-file=',
      counterexamples: ['gh pr close 12', 'gh pr comment 13 -b x', 'gh pr comment 12 --delete-last'],
    }),
    changes('gh pr checkout', 'Switches to the branch of pull request %s', 'gh pr checkout 12'),
    changes('gh run rerun|cancel', 'Reruns or cancels run %s on GitHub', 'gh run rerun 1', {
      flags: '--failed',
    }),
    drastic('gh pr merge', 'Merges a pull request on GitHub', 'gh pr merge 12 --squash'),
    drastic(
      'gh workflow run',
      'Starts the workflow %s on GitHub, which may deploy',
      'gh workflow run deploy',
    ),
    drastic('gh release create|upload|edit', 'Publishes the release %s', 'gh release create v1'),
    drastic(
      'gh repo|gist create|edit|archive|rename|sync',
      'Creates or changes a repository or a gist',
      'gh gist create a',
    ),
    drastic(
      'gh release|repo|issue|run|label|gist|cache|secret|variable delete|delete-asset',
      'Deletes %s on GitHub, for good',
      'gh release delete v1 --yes',
    ),
    drastic('gh secret|variable set', 'Replaces %s on GitHub', 'gh secret set TOKEN'),
    drastic('gh auth token', 'Prints your GitHub token', 'gh auth token'),
    reads('gh api', 'Reads %s from GitHub', 'gh api repos/a/b/pulls --paginate', {
      flags: `${OUTPUT_FLAGS} -X= --method= -i --include --paginate -f= -F= --field= --raw-field= --input=`,
      cases: [
        drastic((run) => apiMethod(run) === 'DELETE', 'Deletes %s on GitHub', 'gh api -X DELETE repos/a/b'),
        unknown(
          (run) => apiMethod(run) !== 'GET' || run.has('-F --field --input'),
          'Sends a request to %s on GitHub, which may change anything',
          'gh api graphql -f query=x',
        ),
      ],
    }),
  ]),
];
