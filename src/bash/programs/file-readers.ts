import { changes, each, isFolder, named, orHere, reads, unknown, type Family } from '../table/entry';

const PRINTS = 'Only reads files';
const LISTS = 'Only lists files';

const writesSecond = (example: string) =>
  changes((run) => run.operands.length > 1, 'Overwrites its second file', example, {
    operands: ({ operands }) => [
      ...named('reads', operands.slice(0, 1)),
      ...named('writes', operands.slice(1)),
    ],
    overwrites: true,
  });

/** A short flag is listed only if it takes a value in both the GNU and the BSD version, or in neither. */
export const FILE_READERS: Family = each({ utility: true, operands: 'reads' }, [
  reads('ls', LISTS, ['ls', 'ls -la src', 'ls -R'], {
    flags: `-1 -a -A -c -C -d -F -g -G -h -i -k -l -m -n -o -p -r -R -s -S -t -u -x --all --almost-all
      --color=? --human-readable --group-directories-first --full-time`,
    operands: (run) => named('lists', orHere(run.operands), { recursive: run.has('-R') ? 'all' : undefined }),
    counterexamples: ['ls ..', 'ls outside-link', 'ls -RL', './ls'],
  }),
  reads('tree', LISTS, 'tree -L 2 -I node_modules', {
    flags: '-a -d -f -F -h -i -s -L= -I= -P= --dirsfirst --gitignore --noreport --prune',
    operands: ({ operands }) => named('lists', orHere(operands), { recursive: 'all' }),
    detachedValues: true,
    counterexamples: ['tree -o a.txt', 'tree -Io x a.txt', 'tree -l'],
  }),
  reads('du', LISTS, 'du -sh src', {
    flags: '-a -c -h -k -m -s -d= --max-depth=',
    operands: ({ operands }) => named('lists', orHere(operands), { recursive: 'all' }),
    counterexamples: ['du -L', 'du --files0-from=a.txt'],
  }),
  reads('stat', LISTS, 'stat a.txt', { flags: '-c= --format=', operands: 'lists' }),
  reads('realpath|readlink', LISTS, 'readlink -f a.txt', { flags: '-f', operands: 'lists' }),
  reads('cat', PRINTS, ['cat a.txt', 'cat -n src/*.js'], {
    flags: '-A -b -e -E -n -s -t -T -v --number',
    counterexamples: ['cat ../outside/secret', 'cat secret-link', 'cat ~/x', 'cat a.txt > b.txt'],
  }),
  reads('head', PRINTS, 'head -5 a.txt', { flags: '-<n> -n= -c= -q -v --lines= --bytes=' }),
  reads('tail', PRINTS, 'tail -n +2 a.txt', {
    flags: '-<n> -n= -c= -q -v --lines= --bytes=',
    cases: [
      reads('-f -F --follow=?', 'Follows %s until it is stopped', 'tail -f a.txt', { looksOutside: true }),
      unknown(
        (run) => run.operands.some((word) => word[0] === '+'),
        'Runs tail in its old syntax',
        'tail +1f',
      ),
    ],
    counterexamples: ['tail -1f a.txt'],
  }),
  reads('wc', PRINTS, 'wc -l src/*.js', {
    flags: '-c -l -L -m -w --lines --words --bytes',
    counterexamples: ['wc --files0-from=a.txt'],
  }),
  reads('nl', PRINTS, 'nl -ba a.txt', { flags: '-b= -w= -s= -v=' }),
  reads('tac|rev', PRINTS, 'tac a.txt'),
  reads('cut', PRINTS, 'cut -d, -f1 a.txt', { flags: '-b= -c= -d= -f= -s' }),
  reads('paste', PRINTS, 'paste -sd, a.txt', { flags: '-d= -s' }),
  reads('column', PRINTS, 'column -t a.txt', { flags: '-t -s=' }),
  reads('comm', PRINTS, 'comm -12 a.txt b.txt', { flags: '-1 -2 -3' }),
  reads('cmp', PRINTS, 'cmp a.txt b.txt', { flags: '-l -s' }),
  reads('od', PRINTS, 'od -c a.txt', { flags: '-b -c -x -A= -N= -t=' }),
  reads('hexdump', PRINTS, 'hexdump -C a.txt', { flags: '-C -n=' }),
  reads('file', PRINTS, 'file a.txt', {
    flags: '-b --mime --mime-type',
    counterexamples: ['file -C', 'file -f a.txt'],
  }),
  reads('md5sum|sha1sum|sha256sum|sha512sum|cksum', PRINTS, 'sha256sum a.txt', {
    counterexamples: ['sha256sum -c a.txt'],
  }),
  reads('tr', 'Only filters text', 'tr -d x', { flags: '-c -d -s', operands: 'text' }),
  reads('sort', PRINTS, 'sort -rn -k2 a.txt', {
    flags: '-b -d -f -g -h -n -r -s -u -V -k= -t= --reverse --unique --numeric-sort',
    writeFlags: '-o= --output=',
    counterexamples: [
      'sort -o b.txt a.txt',
      'sort -o - a.txt',
      'sort --out=b.txt a.txt',
      'sort --compress-program=sh a.txt',
    ],
  }),
  reads('uniq', PRINTS, 'uniq -c a.txt', { flags: '-c -d -i -u', cases: [writesSecond('uniq a.txt b.txt')] }),
  reads('xxd', PRINTS, 'xxd a.txt', { flagsFirst: true, cases: [writesSecond('xxd a.txt b.txt')] }),
  reads('diff', PRINTS, 'diff -u a.txt b.txt', {
    flags: '-b -B -i -N -q -r -s -u -w -y -U= --brief --unified=? --color=?',
    cases: [
      unknown(
        (run) => run.operands.some((name) => isFolder(run, name)),
        'Compares folders, and follows their links wherever they lead',
        'diff -r src pkg',
        { recursive: true },
      ),
    ],
  }),
]);
