# shellcheck shell=sh
# Helpers for the scripts that tests run in the guest.
set -u

# Everything that a run might leave changed.
snapshot() {
	cat /proc/swaps /proc/self/cgroup
	grep -s . /sys/fs/cgroup/cgroup.subtree_control /sys/fs/cgroup/*/cgroup.subtree_control
	grep -rs . /sys/kernel/mm/numa /sys/kernel/mm/lru_gen /sys/kernel/mm/mempolicy \
		/sys/kernel/mm/transparent_hugepage/enabled /sys/kernel/mm/transparent_hugepage/*kB/enabled \
		/sys/module/zswap/parameters /sys/kernel/debug/sched/numa_balancing/hot_threshold_ms \
		/proc/sys/kernel/numa_balancing* /proc/sys/vm/swappiness /proc/sys/vm/zone_reclaim_mode \
		/proc/sys/vm/watermark_*
	find /sys/fs/cgroup /sys/kernel/mm/damon -mindepth 1 -type d 2>/dev/null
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

# pid_of NAME: the oldest process with that name, as the kernel cuts it.
pid_of() {
	grep -lx "$1" /proc/[0-9]*/comm 2>/dev/null | cut -d / -f 3 | sort -n | head -n 1
}

await_worker() {
	until [ -n "$(pid_of tierbench-worke)" ]; do sleep 0.1; done
}

load_modules() {
	modprobe -C /dev/null -d "$TIERBENCH_LAB_MODULES" -a "$@"
}

# disk SERIAL: the name of that NVMe drive.
disk() {
	grep -l "^$1" /sys/block/nvme?n1/device/serial | cut -d / -f 4
}

# Each trial drops the page cache, and reading programs from the host again is slow.
work_from_memory() {
	mkdir /dev/shm/bin /dev/shm/lib
	program=$(command -v tierbench)
	ldd "$program" "$program-worker" | sed -n 's/.*=> \(.*\) (.*/\1/p' | sort -u | xargs cp -t /dev/shm/lib
	cp "$program" "$program-worker" "$(command -v busybox)" /dev/shm/bin
	for applet in cat cmp cp cut find grep head ls rm sleep sort tr usleep; do
		/dev/shm/bin/busybox ln -s busybox /dev/shm/bin/$applet
	done
	export PATH="/dev/shm/bin:$PATH" LD_LIBRARY_PATH=/dev/shm/lib
}

# delegate NAME: moves this shell to a cgroup that is marked as systemd marks a delegated one.
delegate() {
	echo +memory +io +cpuset >/sys/fs/cgroup/cgroup.subtree_control
	mkdir "/sys/fs/cgroup/$1"
	setfattr -n trusted.delegate -v 1 "/sys/fs/cgroup/$1"
	echo $$ >"/sys/fs/cgroup/$1/cgroup.procs"
}
