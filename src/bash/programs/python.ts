import { shownPath } from '../paths';
import { changes, drastic, each, named, reads, unknown, type Family, type Invocation } from '../table/entry';
import { checked, rewritten, runsInput, runsScript, SCRIPT } from '../table/project-tools';

const INSTALLS = 'Installs packages, and runs their build scripts';
const PIP_INSTALL = {
  flags: '-q --quiet --no-cache-dir --no-deps',
  keyFlags: '-e= --editable= -r= --requirement= -U --upgrade -i= --index-url=',
};
const machineWide = (example: string) =>
  drastic('--user --system --break-system-packages', 'Changes the packages of this whole machine', example);

function activatesEnvironment({ operands: [script = '', ...others], disk, folder }: Invocation): boolean {
  const path = disk.realPath(script, folder);
  const isActivate = [script, path].every((each) => each.endsWith('/bin/activate'));
  return isActivate && others.length === 0 && disk.inWorkspace(path) && disk.lstat(path) !== undefined;
}

export const PYTHON: Family = [
  unknown('source|.', 'Runs the script %s in the shell itself', 'source a.txt', {
    operands: 'reads',
    cases: [
      changes(activatesEnvironment, 'Activates the Python environment', 'source .venv/bin/activate', {
        key: ({ operands, disk, folder }) =>
          operands.map((name) => shownPath(disk.realPath(name, folder), disk)),
        counterexamples: ['source ../outside/bin/activate', 'source $VENV/bin/activate'],
      }),
    ],
  }),
  reads('python --version|-V', 'Only prints a version', 'python3 --version'),
  changes('python -m', 'Runs a Python module', 'python3 -m pytest -q', {
    projectTool: true,
    flagsFirst: true,
    runs: { as: 'package' },
    counterexamples: ['python3 -m pip install x', 'python3 -m http.server'],
  }),
  changes('python', runsScript, 'python3 tool.py', {
    ...SCRIPT,
    projectTool: true,
    flagsFirst: true,
    flags: '-u -B',
    cases: [
      unknown('-c=', 'Runs the code in its arguments', 'python -c 1'),
      unknown(runsInput, 'Runs the code in its input', 'python -'),
    ],
  }),
  ...each({ projectTool: true, operands: checked }, [
    changes('pytest', "Runs the project's tests", ['pytest', 'pytest -xq src -k name'], {
      flags: `-q -s -v -x -k= -m= -n= -r= --quiet --verbose --lf --ff --tb= --maxfail= --durations= --co --collect-only
        --cov=? --no-header --disable-warnings`,
      counterexamples: ['pytest --basetemp=src', 'pytest -p other', 'pytest ..'],
    }),
    changes('unittest', "Runs the project's tests", 'python -m unittest -v', {
      flags: '-b -f -q -v -k=',
      keyFlags: '-s= -p=',
    }),
    changes('mypy|pyright|flake8|pylint', "Checks the project's code", 'mypy --strict src', {
      flags: '--strict --ignore-missing-imports',
    }),
    changes('ruff check', "Checks the project's code", 'ruff check .', {
      flags: '-q --select= --ignore= --output-format= --statistics',
      cases: [changes('--fix', 'Rewrites %s to fix its lint', 'ruff check --fix .', { operands: rewritten })],
    }),
    ...['ruff format', 'black|isort'].map((command) =>
      changes(command, 'Reformats %s', `${command.split('|')[0]} src`, {
        flags: '-q',
        operands: rewritten,
        cases: [
          changes('--check', 'Checks the format of %s', `${command.split('|')[0]} --check src`, {
            operands: checked,
          }),
        ],
      }),
    ),
    changes('venv', 'Creates the environment %s', 'python -m venv .venv', {
      operands: 'writes',
      overwrites: true,
    }),
    changes('http.server', 'Serves this folder over HTTP', 'python -m http.server 8000', {
      keyFlags: '-b= --bind=',
      operands: (run) => named('reads', [run.folder], { recursive: 'all' }),
      network: true,
    }),
    reads('pip list|show|freeze|check', 'Lists installed packages', 'pip list', {
      operands: 'text',
      looksOutside: true,
    }),
  ]),
  ...each({ network: true, operands: 'key' }, [
    changes('pip install', INSTALLS, 'pip install -r requirements.txt', {
      ...PIP_INSTALL,
      projectTool: true,
      cases: [machineWide('pip install --user x')],
      counterexamples: ['pip install other', 'pip install -r requirements.txt --target /usr'],
    }),
    changes('uv pip install', INSTALLS, 'uv pip install x', {
      ...PIP_INSTALL,
      cases: [machineWide('uv pip install --system x')],
    }),
    changes('pip uninstall', 'Removes the package %s', 'pip uninstall -y x', {
      flags: '-y --yes',
      projectTool: true,
    }),
    changes(
      'uv|poetry add|remove|sync|install|lock|update|build|venv',
      "Changes the project's packages",
      'uv sync',
      {
        flags:
          '-q --quiet --dev --frozen --locked --all-extras --extra= --group= --with= --no-root --no-interaction',
        counterexamples: ['uv add x', 'uv publish'],
      },
    ),
    drastic(
      'uv|poetry|twine|flit|hatch publish|upload',
      'Publishes the package to its registry',
      'poetry publish',
    ),
    drastic(
      'uv tool|python install|uninstall',
      'Changes the programs of this whole machine',
      'uv tool install x',
    ),
    drastic('pipx install|uninstall', 'Changes the programs of this whole machine', 'pipx install x'),
  ]),
  changes('uv|poetry|pipenv run', "Runs a command in the project's environment", 'uv run pytest -q', {
    flags: '-q --quiet --frozen --locked --no-sync',
    flagsFirst: true,
    runs: { as: 'package' },
    counterexamples: ['uv run python tool.py', 'uv run --with x pytest', 'uv run rm -rf src'],
  }),
  changes('uvx', 'Runs a package, which it may download', 'uvx ruff check', {
    flagsFirst: true,
    runs: { as: 'package' },
  }),
];
