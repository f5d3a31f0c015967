import { anyOperand, changes, drastic, each, unknown, type Family } from '../table/entry';
import { checked, rewritten } from '../table/project-tools';

const BUILDS = 'Builds or tests the project';
const PUBLISHES = 'Publishes the package to its registry';
const INSTALLS = 'Installs a program for this whole machine';

const DRASTIC_TARGET = /(^|[:_-])(deploy|publish|release|destroy|drop|reset|nuke|uninstall|push)/i;
const SOUNDS_DRASTIC = 'Runs %s, which by its name deploys or destroys';

const CARGO_FLAGS = `-q -v --quiet --verbose --release --workspace --all --all-targets --all-features --lib --bins
  --tests --doc --locked --offline --no-default-features --no-deps --no-fail-fast -p= --package= --features= --test=
  -j= --message-format=`;

const CARGO = [
  changes(
    'cargo build|check|test|bench|doc|tree|metadata',
    BUILDS,
    ['cargo test', 'cargo test -p a x -- --nocapture'],
    {
      flags: CARGO_FLAGS,
      operands: 'text',
      key: ({ operands }) => operands.filter((word) => word.startsWith('-') && word !== '--nocapture'),
      counterexamples: [
        'cargo test --manifest-path ../Cargo.toml',
        'cargo test --config x',
        'cargo test -- --ignored',
      ],
    },
  ),
  changes('cargo clippy|fmt', "Checks or reformats the project's code", 'cargo clippy -- -D warnings', {
    flags: CARGO_FLAGS,
    keyFlags: '--check --fix',
    operands: 'key',
  }),
  changes('cargo run', "Runs the project's program", 'cargo run -- x', {
    flags: '-q --quiet --release --features=',
    keyFlags: '-p= --package= --bin= --example=',
    operands: 'key',
  }),
  changes(
    'cargo add|remove|update|fetch|clean',
    "Changes the project's packages or build",
    'cargo add serde',
    {
      flags: '--dev --features=',
      operands: 'key',
      network: true,
    },
  ),
  drastic('cargo install|uninstall', INSTALLS, 'cargo install x', { network: true }),
  drastic('cargo publish|yank', PUBLISHES, 'cargo publish', {
    network: true,
    cases: [changes('--dry-run', 'Builds what would be published', 'cargo publish --dry-run')],
  }),
];

const GO = [
  changes('go build|test|vet|list', BUILDS, ['go test ./...', 'go test -run X -count=1 -v ./src'], {
    flags: '-v -race -short -cover -json -failfast -benchmem -run= -bench= -count= -timeout= -tags= -p=',
    writeFlags: '-o= -coverprofile=',
    operands: checked,
    counterexamples: ['go test -exec id ./...', 'go test -toolexec=id', 'go test ../...'],
  }),
  changes('go run|generate', "Runs the project's program", 'go run . x', {
    flagsFirst: true,
    operands: 'key',
  }),
  changes('go fmt', 'Reformats %s', 'go fmt ./...', { operands: rewritten }),
  changes('go version', 'Prints a version, which the project can choose', 'go version'),
  ...each({ network: true, operands: 'key' }, [
    changes('go get', "Changes the project's packages", 'go get example.com/x', { keyFlags: '-u' }),
    changes('go mod tidy|download|vendor|verify|init', "Changes the project's packages", 'go mod tidy'),
    drastic('go install', INSTALLS, 'go install example.com/x@latest'),
  ]),
];

const BUILD_TOOLS = each({ operands: 'key' }, [
  changes('make|just', "Runs the project's recipe %s", 'make -j4 test', {
    flags: '-k -s -j=? --jobs=? --silent --keep-going',
    keyFlags: '-B -n -C= -f= --dry-run',
    cases: [
      drastic(anyOperand(DRASTIC_TARGET), SOUNDS_DRASTIC, 'make deploy'),
      drastic(anyOperand(/^install$/), INSTALLS, 'make install'),
      unknown(
        anyOperand(/=/),
        'Runs a recipe with variables that can replace its commands',
        'make test CC=id',
      ),
    ],
    counterexamples: ['make clean', 'make test clean', 'make -C .. test', 'make -f a.txt test'],
  }),
  changes('mvn|mvnw', BUILDS, 'mvn -q test -Dtest=A', {
    projectTool: true,
    flags: '-B -e -o -q -U -am -ntp -pl= -T= -D= --batch-mode --quiet',
    keyFlags: '-P= -f=',
    key: (run) => run.values('-D').filter((value) => !/^(test=|skipTests)/.test(value)),
    cases: [drastic(anyOperand(DRASTIC_TARGET), SOUNDS_DRASTIC, 'mvn clean deploy')],
    counterexamples: ['mvn install', 'mvn test -Dexec.executable=id'],
  }),
  changes('gradle|gradlew', BUILDS, 'gradle test --tests A', {
    projectTool: true,
    flags: '-i -q -x= --info --quiet --stacktrace --no-daemon --offline --continue --tests= --console=',
    keyFlags: '-P= -D= -p=',
    cases: [drastic(anyOperand(DRASTIC_TARGET), SOUNDS_DRASTIC, 'gradle publishToSonatype')],
  }),
  changes('dotnet build|test|restore', BUILDS, 'dotnet test', {
    flags: '--no-build --no-restore --filter= -c= -v=',
  }),
]);

export const COMPILED_LANGUAGES: Family = [
  ...CARGO,
  { sharedBy: 'go', singleDash: true },
  ...GO,
  ...BUILD_TOOLS,
];
