import { singleQuoted } from '../../../text/single-quoted';
import { STALE_LOCK_SECONDS } from '../disk/disk';

// What runs on an SSH host: POSIX sh and the usual utilities. Arguments arrive as $1, $2 and so on.

/** Printed before a script's own output, which a talkative login shell may have preceded. */
export const START_MARK = '<callkeeper-start>';

/**
 * The only text that the login shell sees, whichever shell that is. The script comes as the first line
 * of stdin, and whatever follows is the script's to read. A line that was cut short never runs.
 */
export const LOADER = `sh -c 'IFS= read -r script && eval "$(printf %b "$script")"'`;

export function loaderInput(script: string, args: readonly string[], data?: Buffer): Buffer {
  const program = `set -- ${args.map(singleQuoted).join(' ')}\nprintf %s '${START_MARK}'\n${script}`;
  const line = Buffer.from(`${program.replaceAll('\\', '\\\\').replaceAll('\n', '\\n')}\n`);
  return data ? Buffer.concat([line, data]) : line;
}

/** Follows links one at a time, since `realpath` is not everywhere and not all take a missing path. */
export const INSPECT = `
path=$1 rest= hops=0 link=no size=0 mode=0
case $path in '/~' | '/~/'*) path=\${HOME%/}\${path#'/~'} ;; esac
named=\${path:=/}
[ -L "$path" ] && link=yes
until [ -d "$path" ]; do
  if [ -L "$path" ]; then
    [ $((hops += 1)) -le 40 ] || { echo 'Too many symbolic links' >&2; exit 1; }
    to=$(readlink "$path") || exit
    case $to in /*) path=$to ;; *) path=\${path%/*}/$to ;; esac
  else
    rest=/\${path##*/}$rest
    path=\${path%/*}
    path=\${path:-/}
  fi
done
cd -P "$path" || exit
path=\${PWD%/}$rest
path=\${path:-/}
if [ -f "$path" ]; then
  kind=file
  size=$(wc -c <"$path") || exit
  mode=$(stat -c %a "$path" 2>/dev/null || stat -f %Lp "$path") || exit
elif [ -d "$path" ]; then kind=folder
elif [ -e "$path" ]; then kind=special
else kind=missing
fi
printf '%s\\0' "$path" "$named" "$kind" "$link" "$size" "$mode"`;

export const READ = `exec <"$1" && tail -n "+$2" | head -c "$3"`;

export const COUNT_LINES = `exec <"$1" && { LC_ALL=C grep -ac '' || [ $? = 1 ]; }`;

/** Counts every file's lines, and then again leaving out binary files. Names come as arguments. */
export const MEASURE = `
cd "$1" && shift || exit
LC_ALL=C grep -acH '' "$@"
printf '\\0'
LC_ALL=C grep -IcH '' "$@"
true`;

const DIGEST = `
if command -v sha256sum >/dev/null; then sum=sha256sum; else sum='shasum -a 256'; fi
digest() { if [ -e "$1" ]; then found=$($sum <"$1") || exit; found=\${found%% *}; else found=none; fi; }`;

export const CHANGED_STATUS = 75;

/**
 * The new content is on stdin. Its digest is checked first, since a lost connection ends stdin early.
 * It prints the digest that it reads back, and then " split" if the file had other hard links.
 * A signal may come after the rename, so it is reported as ssh reports a lost connection.
 */
export const SWAP = `${DIGEST}
path=$1 expected=$2 wanted=$3 mode=$4 temporary=$5 lock=$6 held=
[ ! -e "$path" ] || [ -w "$path" ] || { echo 'Permission denied' >&2; exit 1; }
mkdir -p "\${path%/*}/" || exit
trap 'rm -f "$temporary"; [ -z "$held" ] || rmdir "$lock"' EXIT
trap 'exit 255' HUP INT PIPE TERM
if [ -e "$path" ] && [ "$wanted" != none ]; then
  cp -p "$path" "$temporary" || exit
elif [ -n "$mode" ]; then
  umask 077
fi
cat >"$temporary" || exit
if [ "$wanted" != none ]; then
  digest "$temporary"
  [ "$found" = "$wanted" ] || { echo 'The content did not arrive whole' >&2; exit 1; }
  [ -z "$mode" ] || chmod "$mode" "$temporary" || exit
  sync "$temporary" 2>/dev/null
fi
waited=0
until mkdir "$lock" 2>/dev/null || [ $((waited += 1)) -gt ${STALE_LOCK_SECONDS} ]; do sleep 1; done
held=yes
digest "$path"
[ "$found" = "$expected" ] || exit ${CHANGED_STATUS}
linked=$(find "$path" -prune -links +1 2>/dev/null)
if [ "$wanted" = none ]; then rm "$temporary" && rm -f "$path"; else mv -f "$temporary" "$path"; fi || exit
(digest "$path" && printf %s "$found")
[ -z "$linked" ] || [ "$wanted" = none ] || printf ' split'
exit 0`;

/** Without its temporary file, a write that is still under way can no longer take effect. */
export const CANCEL_AND_DIGEST = `${DIGEST}
rm -f "$2"
digest "$1"
printf %s "$found"`;

export const HAS_RIPGREP = `command -v rg >/dev/null`;

export const RIPGREP = `cd "$1" && shift && exec rg "$@"`;

export const NO_GIT_NOTE = 'This host has neither rg nor git, so .gitignore was not applied.';

/** Outside a repository, an empty one lends git's reading of .gitignore files. */
const WALK = `
cd "$1" && shift || exit 2
walk() {
  if ! command -v git >/dev/null; then
    echo '${NO_GIT_NOTE}' >&2
    find . -name .git -prune -o -type f -print0
  elif git rev-parse --show-toplevel >/dev/null 2>&1 && ! git check-ignore -q .; then
    git -c core.fsmonitor= ls-files -z --cached --others --exclude-standard
  else
    empty=$(mktemp -d) && git init -q --bare "$empty" 2>/dev/null &&
      git --git-dir="$empty" --work-tree=. ls-files -z --others --exclude-standard
    rm -rf "$empty"
  fi | xargs -0 sh -c 'for f; do f=./\${f#./}; [ -f "$f" ] && [ ! -L "$f" ] && printf "%s\\\\0" "$f"; done; true' sh
}`;

export const LIST_FILES = `${WALK}
walk`;

export const BAD_PATTERN_STATUS = 65;

const CHECK_PATTERN = `
export LC_ALL=C
grep "$@" /dev/null
[ $? = 1 ] || exit ${BAD_PATTERN_STATUS}`;

export const GREP_FILES = `${WALK}${CHECK_PATTERN}
walk | xargs -0 grep -Il --null "$@" /dev/null`;

/** Names come on stdin. */
export const GREP_LINES = `
cd "$1" && shift || exit 2${CHECK_PATTERN}
xargs -0 grep -aHn --null "$@"`;

export const HAS_PERL_GREP = `echo | grep -P ''`;
