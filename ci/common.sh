# shellcheck shell=bash
# What nightly, bisect and fleet share. Each sets $here to its own real folder first.
set -euo pipefail
: "${here:?}"

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

# die STATUS MESSAGE
die() {
	say "$2"
	exit "$1"
}

# refuse MESSAGE: bad usage.
refuse() {
	die "${usage_status:-2}" "$1; see '${0##*/} --help'"
}

# need_value OPTION [VALUE...]
need_value() {
	[ -n "${2-}" ] || refuse "$1 needs a value"
}

# Sets the array $words to the arguments, with each --name=value before the first operand split.
split_options() {
	words=()
	while [[ ${1-} == --?* ]]; do
		if [[ $1 == *=* ]]; then
			words+=("${1%%=*}" "${1#*=}")
		elif [[ $# -gt 1 && " ${switches-} " != *" $1 "* ]]; then
			words+=("$1" "$2")
			shift
		else
			words+=("$1")
		fi
		shift
	done
	words+=("$@")
}

# seconds_of OPTION TIME
seconds_of() {
	local -A unit=([s]=1 [m]=60 [h]=3600 [d]=86400)

	[[ $2 =~ ^0*([1-9][0-9]{0,6})([smhd])$ ]] || refuse "$1: '$2' is not a time like 90s, 30m, 2h or 7d"
	echo $((BASH_REMATCH[1] * unit[${BASH_REMATCH[2]}]))
}

# Sets $tierbench: $TIERBENCH, or the one installed or built with this script, or the one on the path.
find_tierbench() {
	for tierbench in "${TIERBENCH-}" "$here/tierbench" "$here/../build/tierbench" "$(command -v tierbench)"; do
		[[ ! -f $tierbench || ! -x $tierbench ]] || return 0
		[ -z "${TIERBENCH-}" ] || break
	done
	refuse "cannot find ${TIERBENCH:-tierbench}; run make, or set TIERBENCH to its path"
}

# worst STATUS...: corruption, then bad input, then not having run, then a failure.
worst() {
	local wanted status

	for wanted in 4 2 3 1; do
		for status; do
			[ "$status" -le 4 ] || status=3
			[ "$status" != $wanted ] || return $wanted
		done
	done
}

# run_stoppably LOG COMMAND...: shows and logs its messages. A signal to us is passed on, and sets
# $stopped; the command is then waited for, so that it can put the machine back.
run_stoppably() {
	local log=$1 child='' logger to_logger status=0

	shift
	exec {to_logger}> >(trap '' INT TERM HUP && exec tee "$log" >&2)
	logger=$!
	trap 'stopped=yes; kill -TERM $child 2>/dev/null || true' INT TERM HUP
	"$@" <&0 2>&$to_logger {to_logger}>&- &
	child=$!
	exec {to_logger}>&-
	while kill -0 $child 2>/dev/null; do
		wait $child || true
	done
	wait $child || status=$?
	trap - INT TERM HUP
	wait $logger || true
	return $status
}

# note_failure FOLDER LOG: says why there is no result, where reports look for it.
note_failure() {
	mkdir -p "$1"
	[ -s "$1/trials.jsonl" ] || { grep -v '^srun: error: .*: task 0: Exited' "$2" || echo "It gave no reason."; } |
		tail -n 1 >"$1/failure.txt"
}

quote() {
	local word

	for word; do
		printf "'%s' " "${word//\'/\'\\\'\'}"
	done
}

# pack_job PROGRAM LIKE PROFILE [RUN-OPTION...]: writes what $job_command reads on another machine,
# which need share no files with this one. PROGRAM is shell text; LIKE may be empty.
pack_job() {
	local program=$1 like=$2 profile=$3 folder

	shift 3
	folder=$(mktemp -d)
	mkdir "$folder/result" "$folder/profile"
	if [ -f "$profile" ]; then
		cp "$profile" "$folder/profile"
		profile=profile/${profile##*/}
	fi
	if [ -n "$like" ]; then
		if [ -d "$like" ]; then
			(cd "$like" && find -L . -maxdepth 2 -name summary.json -print0 | tar -ch --null -T -) |
				tar -xC "$folder" --one-top-level=like
		else
			cp "$like" "$folder/like"
		fi
		set -- --like like "$@"
	fi
	echo "exec $program run --yes -o result $(quote "$@" -- "$profile")" >"$folder/job"
	tar -cC "$folder" .
	rm -rf "$folder"
}

# Writes the result folder to stdout, as a tar file with the run's exit status in it.
# shellcheck disable=SC2016,SC2034 # it is for another shell, and the scripts use it
job_command='trap : INT TERM HUP; folder=$(mktemp -d /var/tmp/tierbench.XXXXXX) && cd "$folder" || exit
tar -xm --no-same-owner && { sh job >&2; echo $? >result/status; } && tar -cC result .
cd / && rm -rf "$folder"'

# unpack_result TAR FOLDER: returns the run's exit status, or 3 if that did not come back.
unpack_result() {
	local status

	mkdir -p "$2"
	tar -xf "$1" -C "$2" --no-same-owner --no-overwrite-dir 2>/dev/null || return 3
	status=$(cat "$2/status" 2>/dev/null) && rm "$2/status" && [[ $status == [0-4] ]] || return 3
	return "$status"
}
