import { changes, drastic, each, named, reads, unknown, type Family } from '../table/entry';

const LOOKS = 'Looks at containers and images';
const LIST_FLAGS = '-a -q --all --quiet --no-trunc --no-stream --filter= --format=';
const LOG_FLAGS = '-t -n= --follow --tail= --since= --timestamps --no-color';
const RUNS_ANYTHING = 'Runs a command in a container, which can reach whatever is mounted in it';

const compose = (program: string): Family => [
  {
    sharedBy: program,
    beforeVerbOnly: true,
    keyFlags: '-f= --file= -p= --project-name= --profile= --env-file=',
  },
  reads(`${program} ps|ls|logs|images|top`, LOOKS, `${program} logs --tail 20 web`, {
    flags: `${LIST_FLAGS} ${LOG_FLAGS} -f`,
    operands: 'text',
    looksOutside: true,
  }),
  changes(
    `${program} up|build|pull|start|stop|restart`,
    "Starts, stops or builds the project's containers",
    `${program} up -d`,
    {
      flags: '-d --detach --build --wait --no-cache --no-deps',
      keyFlags: '--force-recreate --remove-orphans',
      operands: 'text',
      network: true,
      counterexamples: [`${program} -f other.yml up`, `${program} up -V`],
    },
  ),
  changes(`${program} down`, "Removes the project's containers", `${program} down`, {
    keyFlags: '--remove-orphans',
    cases: [
      drastic(
        '-v --volumes --rmi=',
        "Deletes the project's containers with their data",
        `${program} down -v`,
      ),
    ],
  }),
  drastic(
    `${program} rm|kill|push`,
    "Removes, kills or publishes the project's containers",
    `${program} rm -f`,
  ),
  unknown(`${program} run|exec`, RUNS_ANYTHING, `${program} exec db sh`, {
    anyFlags: true,
    operands: 'text',
  }),
];

const ENGINES = 'docker|podman';

export const DOCKER: Family = [
  { sharedBy: ENGINES, beforeVerbOnly: true, keyFlags: '-H= --host= -c= --context=' },
  ...each({ looksOutside: true, operands: 'text' }, [
    reads(`${ENGINES} ps|images|info|version|--version|stats|top|port`, LOOKS, 'docker ps -a', {
      flags: `${LIST_FLAGS} -f=`,
      counterexamples: ['docker -H ssh://prod ps'],
    }),
    reads(`${ENGINES} container|image|volume|network|context ls|list`, LOOKS, 'docker volume ls', {
      flags: `${LIST_FLAGS} -f=`,
      counterexamples: ['docker volume prune -af'],
    }),
    reads(`${ENGINES} logs`, 'Prints the log of %s', 'docker logs -f web', { flags: `${LOG_FLAGS} -f` }),
    reads(`${ENGINES} inspect`, 'Prints the settings of %s, which may hold secrets', 'docker inspect web', {
      flags: '-f= --format=',
      operands: 'key',
    }),
  ]),
  changes(`${ENGINES} build`, 'Builds an image', 'docker build -t app .', {
    flags: '-q --no-cache --pull --progress= --platform= --target=',
    keyFlags: '-t= --tag= -f= --file= --build-arg=',
    operands: ({ operands }) => named('lists', operands, { recursive: 'all' }),
    key: ({ operands }) => operands,
    network: true,
    cases: [drastic('--push', 'Publishes an image', 'docker build --push .')],
  }),
  changes(
    `${ENGINES} pull|tag|start|stop|restart`,
    'Changes a container or an image: %s',
    'docker stop web',
    {
      operands: 'key',
      network: true,
      counterexamples: ['docker stop db'],
    },
  ),
  unknown(`${ENGINES} run|exec`, RUNS_ANYTHING, 'docker run --rm alpine', {
    anyFlags: true,
    operands: 'text',
    network: true,
    cases: [
      drastic(
        '--privileged',
        'Runs a container with full rights over this machine',
        'docker run --privileged x',
      ),
    ],
  }),
  drastic(`${ENGINES} rm|rmi|kill`, 'Deletes or kills %s', 'docker rm -f web'),
  drastic(
    `${ENGINES} container|image|volume|network rm|remove`,
    'Deletes %s, with its data',
    'docker volume rm data',
  ),
  drastic(
    `${ENGINES} container|image|volume|network|system|builder prune`,
    'Deletes everything of its kind that is not in use, for every project',
    'docker volume prune -af',
  ),
  drastic(`${ENGINES} push`, 'Publishes the image %s', 'docker push app', { network: true }),
  ...compose('docker compose'),
  ...compose('docker-compose'),
];
