# shellcheck shell=sh
# The plumbing of nightly, bisect and fleet. STEP() in step.h calls one function of this file. A step
# moves files and starts programs; what follows from its success or failure is decided in C.
set -eu

without_input() {
	exec "$@" </dev/null
}

without_output() {
	exec "$@" >/dev/null
}

# keep_log FOLDER LOG: if no trial ran, also notes why, where reports look for it.
keep_log() {
	mkdir -p "$1"
	[ -s "$1/trials.jsonl" ] || { grep -v '^srun: error: .*: task 0: Exited' "$2" || echo "The run failed without printing a reason"; } |
		tail -n 1 >"$1/failure.txt"
	mv "$2" "$1/run.log"
}

# A run on another machine, which need share no files with this one. The job goes to this command as
# a tar file. The result folder comes back as one, with the run's exit status in the file "status".
# shellcheck disable=SC2016 # it is for another shell
job_command='trap : INT TERM HUP; folder=$(mktemp -d /var/tmp/tierbench.XXXXXX) && cd "$folder" || exit
tar -xm --no-same-owner && { sh job >&2; echo $? >result/status; } && tar -cC result .
cd / && rm -rf "$folder"'

# pack_profile FILE FOLDER: with the policy files that it can name, which are beside it or in policies/.
pack_profile() {
	mkdir -p "$2/policies"
	for file in "$(dirname -- "$1")"/*.ini; do
		! grep -qsi '\[policy]' -- "$file" || cp --no-preserve=mode -- "$file" "$2"
	done
	for file in "$(dirname -- "$1")"/policies/*.ini; do
		[ ! -r "$file" ] || cp --no-preserve=mode -- "$file" "$2/policies"
	done
	cp --no-preserve=mode -- "$1" "$2"
}

# pack_job ARCHIVE SHELL-TEXT PROFILES LIKE: the last two may be empty. PROFILES is quoted words:
# each file, and then its path in the job.
pack_job() {
	job=$(mktemp -d)
	trap 'rm -rf "$job"' EXIT
	mkdir "$job/result" "$job/profile"
	printf '%s\n' "$2" >"$job/job"
	(
		eval "set -- $3"
		while [ $# -gt 0 ]; do
			pack_profile "$1" "$job/${2%/*}"
			shift 2
		done
	)
	if [ -d "$4" ]; then
		mkdir "$job/like"
		env -C "$4" find -L . -maxdepth 2 -name summary.json \
			-exec cp --parents --no-preserve=mode -t "$(realpath "$job/like")" {} +
	elif [ -n "$4" ]; then
		cp -- "$4" "$job/like"
	fi
	tar -cC "$job" . >"$1"
}

# unpack_result ARCHIVE FOLDER: a result that came back in part is left without its status.
unpack_result() {
	mkdir -p "$2"
	env -C "$2" tar -xf - --no-same-owner --no-overwrite-dir <"$1" 2>/dev/null || rm -f "$2/status"
	rm -f "$1"
}

# nightly

# keep_night STORE NAME LOG
keep_night() {
	keep_log "$1/$2" "$3" || true
	ln -sfnT "$2" "$1/latest"
}

# export_figures PROGRAM NIGHT
export_figures() {
	"$1" report "$2" --format benchstat -o "$2/benchstat.txt"
	"$1" report "$2" --format github-benchmark -o "$2/github-benchmark.json"
}

# compare_night NIGHT COMMAND...: saves the comparison in each format, and prints it.
compare_night() {
	night=$1
	shift
	for extension in md json xml html; do
		"$@" -o "$night/compare.$extension" 2>/dev/null || true
	done
	echo
	exec "$@"
}

# rebuild_dashboard PAGE COMMAND...: the command's status is its verdict, so the page shows whether it worked.
rebuild_dashboard() {
	page=$1 draft=$(dirname -- "$1")/.index.html
	shift
	rm -f -- "$draft"
	"$@" -o "$draft" || true
	mv -T -- "$draft" "$page"
}

# A baseline is made of copies, so that nights can be deleted; and by renames, so that it is never
# half there. These three take STORE NAME.
draft_baseline() {
	rm -rf "$1/.pinning"
	mkdir "$1/.pinning"
	cp -r "$1/$2" "$1/.pinning"
}

replace_baseline() {
	draft_baseline "$@"
	[ ! -e "$1/baseline" ] || mv -T "$1/baseline" "$1/.baseline-until-$2"
	mv -T "$1/.pinning" "$1/baseline"
}

add_to_baseline() {
	draft_baseline "$@"
	mv "$1/.pinning/$2" "$1/baseline"
	rmdir "$1/.pinning"
}

# prune_samples STORE SECONDS
prune_samples() {
	env -C "$1" find . -mindepth 2 -maxdepth 2 -name samples.jsonl ! -path './baseline/*' ! -path './.*' \
		! -newermt "$2 seconds ago" -delete
}

# bisect

print_commit() {
	git rev-parse --short HEAD 2>/dev/null || echo run
}

# make_result_folder COMMIT [PARENT]: prints its path.
make_result_folder() {
	parent=${2:-$(git rev-parse --git-dir 2>/dev/null || echo .)/tierbench-bisect}
	mkdir -p "$parent"
	result=$(mktemp -d "$parent/$1-XXXX")
	chmod 755 "$result"
	printf %s "$result"
}

# send_job SHELL-TEXT JOB ARCHIVE
send_job() {
	exec <"$2" >"$3"
	rm "$2"
	exec sh -c "$1 \"\$1\"" sh "$job_command"
}

# fleet. DIR/.work holds the job, and each node's log and result until that node is done.

# visit_node DIR NODE JOB-NAME WAIT-SECONDS RUN-SECONDS [SRUN-ARGUMENT...]
visit_node() {
	# A run is stopped through Slurm, and its result must still be brought back.
	trap '' INT TERM HUP
	work=$1/.work result=$1/$2 node=$2 job_name=$3 wait_s=$4 run_s=$5 ended=0
	shift 5
	# --exclusive gives the job the whole node, but its step only the CPUs that the task asks for.
	cpus=$(scontrol show node "$node" 2>/dev/null | grep -oE 'CPU(Efctv|Tot)=[0-9]+' | head -n 1)
	timeout --kill-after=5 $((wait_s + run_s)) srun --exclusive --nodes=1 --ntasks=1 --mem=0 --cpu-bind=none \
		${cpus:+"--cpus-per-task=${cpus#*=}"} \
		--nodelist="$node" --job-name="$job_name" --immediate="$wait_s" --time=$(((run_s + 59) / 60)) \
		--chdir=/ "$@" sh -c "$job_command" <"$work/job" >"$work/$node.tar" 2>"$work/$node.log" || ended=$?
	case $ended in 124 | 137) echo "The node never answered within the time limit." >>"$work/$node.log" ;; esac
	unpack_result "$work/$node.tar" "$result"
	keep_log "$result" "$work/$node.log"
}

# skip_node DIR NODE
skip_node() {
	trap '' INT TERM HUP
	echo "The fleet was interrupted before this node's turn." >"$1/.work/$2.log"
	keep_log "$1/$2" "$1/.work/$2.log"
}

# cancel_jobs JOB-NAME: Slurm's own way ends in SIGKILL, which would leave swap files and knobs behind.
cancel_jobs() {
	scancel --me --name="$1" --state=PENDING || true
	scancel --me --name="$1" --state=RUNNING --signal=TERM
}

# report_fleet PROGRAM DIR [--strict]
report_fleet() {
	rm -rf "$2/.work"
	"$1" report "$2" -o "$2/index.html"
	"$1" report "$2" ${3:+"$3"}
}

"$@"
