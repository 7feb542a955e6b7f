# shellcheck shell=sh
# What nightly, bisect and fleet share. Their logic is in harness/cli/scripts/. Each sets $here to its
# own real folder first.

# start COMMAND STATUS [ARGUMENT...]: becomes the first tierbench that has the command, which one from
# an earlier build may not. Exits with STATUS if there is none.
start() {
	command=$1 status=$2 name=${0##*/}
	shift 2
	for tierbench in "${here:?}/tierbench" "$here/../build/tierbench" "${TIERBENCH-}" tierbench; do
		if "$tierbench" "$command" --help >/dev/null 2>&1; then
			TIERBENCH_SCRIPT=$name exec "$tierbench" "$command" "$@"
		fi
	done
	echo "$name: cannot find tierbench; run make, or set TIERBENCH to its path" >&2
	exit "$status"
}
