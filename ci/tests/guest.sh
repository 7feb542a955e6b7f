# shellcheck shell=sh
# Helpers for the scripts that tests run in a guest. guests.py puts them in front of each.
set -u

# Everything that a run might leave changed.
snapshot() {
	cat /proc/swaps /proc/self/cgroup
	grep -s . /sys/fs/cgroup/cgroup.subtree_control /sys/fs/cgroup/*/cgroup.subtree_control
	grep -rs . /sys/kernel/mm/numa /sys/kernel/mm/lru_gen \
		/sys/kernel/mm/transparent_hugepage/enabled /sys/kernel/mm/transparent_hugepage/*kB/enabled \
		/sys/module/zswap/parameters /sys/kernel/debug/sched/numa_balancing \
		/proc/sys/kernel/numa_balancing* /proc/sys/vm/swappiness /proc/sys/vm/zone_reclaim_mode \
		/proc/sys/vm/watermark_* /sys/module/damon_stat/parameters/enabled
	# Automatic weights are the kernel's own, and it works them out afresh when they are turned on again.
	grep -rs true /sys/kernel/mm/mempolicy || grep -rs . /sys/kernel/mm/mempolicy
	find /sys/fs/cgroup /sys/kernel/mm/damon -mindepth 1 -type d 2>/dev/null
	ls /sys/kernel/tracing/instances
	find /run -type f
	# A zombie has given up all that it held, and is for init to collect.
	cat /proc/[0-9]*/stat 2>/dev/null | grep -o '(tierbench.*) [^ZX]'
	true
}

# attempt NAME PROFILE ARGUMENT...: a run whose output and exit status are kept beside its result.
attempt() {
	name=$1
	shift
	tierbench run -o "$name" "$@" >"$name.log" 2>&1
	echo $? >"$name.status"
}

# pid_of PATTERN: the oldest process since this script's start whose name, as the kernel cuts it,
# matches. It fails if there is none. Loops call it, so it starts no program: that is slow here.
pid_of() {
	oldest=
	for process in /proc/[0-9]*; do
		process=${process#/proc/}
		if [ "$process" -le $$ ] || [ "$process" -gt "${oldest:-$process}" ]; then continue; fi
		{ read -r called <"/proc/$process/comm"; } 2>/dev/null || continue
		# shellcheck disable=SC2254 # it is a pattern
		case $called in $1) oldest=$process ;; esac
	done
	[ -n "$oldest" ] && echo "$oldest"
}

await_process() {
	until pid_of "$1" >/dev/null; do sleep 0.1; done
}

await_worker() {
	await_process tierbench-worke
}

load_modules() {
	/usr/sbin/modprobe -C /dev/null -d "$TIERBENCH_LAB_MODULES" -a "$@"
}

# disk SERIAL: the name of that NVMe drive.
disk() {
	grep -l "^$1" /sys/block/nvme?n1/device/serial | cut -d / -f 4
}

# leave_room MIB...: sets aside what each node has beyond that much, its watermarks and a margin
# for the balloon. A balloon takes seconds to fault in what huge pages take in no time.
leave_room() {
	return_room
	echo 3 >/proc/sys/vm/drop_caches
	node=0
	for wanted; do
		free=$(sed -n 's/.*MemFree: *\([0-9]*\).*/\1/p' /sys/devices/system/node/node$node/meminfo)
		pages=$(((free / 1024 - wanted - 72) / 2))
		[ $pages -le 0 ] || echo $pages >/sys/devices/system/node/node$node/hugepages/hugepages-2048kB/nr_hugepages
		node=$((node + 1))
	done
}

return_room() {
	echo 0 >/proc/sys/vm/nr_hugepages
}

# enter_cgroup NAME: moves this shell to a cgroup that is marked as systemd marks a delegated one.
enter_cgroup() {
	echo +memory +io +cpuset >/sys/fs/cgroup/cgroup.subtree_control
	mkdir "/sys/fs/cgroup/$1"
	setfattr -n trusted.delegate -v 1 "/sys/fs/cgroup/$1"
	echo $$ >"/sys/fs/cgroup/$1/cgroup.procs"
}

# remove_cgroups NAME...: once their processes have ended, and with the controllers that they had.
remove_cgroups() {
	echo $$ >/sys/fs/cgroup/cgroup.procs
	for group; do
		until rmdir "/sys/fs/cgroup/$group"; do sleep 0.1; done
	done
	echo -memory -io -cpuset >/sys/fs/cgroup/cgroup.subtree_control
}

# Each trial drops the page cache, and reading programs from the host again is slow.
work_from_memory() {
	tools=/dev/shm/.tools program=$(command -v tierbench)
	mkdir $tools
	ldd "$program" "$program-worker" | sed -n 's/.*=> \(.*\) (.*/\1/p' | sort -u |
		xargs cp -t $tools "$program" "$program-worker" /bin/sh "$(command -v busybox)"
	for applet in cat cmp cp cut find grep head ls mkdir rm rmdir sed setsid sleep tr usleep; do
		$tools/busybox ln -s busybox $tools/$applet
	done
	export PATH="$tools:$PATH" LD_LIBRARY_PATH=$tools
}

# The guest's own command. The host links job1, job2, ... to folders with a script, and reads a
# line for each: its exit status.
serve() {
	work_from_memory
	# So that a later process always has a higher id.
	echo 4000000 >/proc/sys/kernel/pid_max
	snapshot >booted
	jobs=0
	while jobs=$((jobs + 1)); do
		until [ -e job$jobs ]; do usleep 50000; done
		(cd -P job$jobs && exec setsid sh script.sh >script.log 2>&1) &
		wait $!
		status=$?
		kill -KILL -$! 2>/dev/null
		rm -rf /dev/shm/*
		return_room
		snapshot >job$jobs/left
		echo $status
	done
}
