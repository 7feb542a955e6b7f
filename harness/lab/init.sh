#!/bin/sh
# The guest's first process. It runs one command in the host's files, and tells the host over the
# port "control": "alive" every few seconds, then "exit STATUS". If asked to, it also says "trial" when
# the first trial starts. The host may say "stop".
/bin/busybox --install -s /bin
export PATH=/bin
command='' shares='' tiering='' cards='' announces_trial=''
# shellcheck source=/dev/null
. /config

die() {
	echo "tierbench lab: $*"
	poweroff -f
}

# await WHAT COMMAND...: devices appear some time after their drivers load.
await() {
	what=$1 tries=0
	shift
	until "$@" >/dev/null 2>&1; do
		tries=$((tries + 1))
		[ $tries -lt 300 ] || die "$what did not appear; does the kernel have its driver?"
		sleep 0.1
	done
}

port() {
	found=$(grep -lx "$1" /sys/class/virtio-ports/*/name) || return
	found=${found%/name}
	echo "/dev/${found##*/}"
}

# What ndctl and daxctl do: make each NVDIMM a dax device, and give that to the kernel as RAM.
add_kmem() {
	await "the NVDIMM" test -d /sys/bus/nd/devices/namespace0.0
	for region in /sys/bus/nd/devices/region*; do
		n=${region##*region}
		await "its dax device" test -d "$region/dax$n.0"
		cat /proc/sys/kernel/random/uuid >"$region/dax$n.0/uuid"
		echo ram >"$region/dax$n.0/mode"
		echo "namespace$n.0" >"$region/dax$n.0/namespace"
		echo "dax$n.0" >/sys/bus/nd/drivers/dax_pmem/bind
	done
	await "a dax device" test -d /sys/bus/dax/devices/dax0.0
	echo online_movable >/sys/devices/system/memory/auto_online_blocks
	for device in /sys/bus/dax/devices/*; do
		echo "${device##*/}" >/sys/bus/dax/drivers/device_dax/unbind
		echo "${device##*/}" >/sys/bus/dax/drivers/kmem/new_id || die "cannot add $device as memory"
	done
}

has_cards() {
	set -- /sys/bus/cxl/devices/endpoint*/decoder*.0/mode
	[ $# = "$cards" ] && [ -e "$1" ] && [ -e decoder0.0/create_ram_region ]
}

# put FILE VALUE
put() {
	echo "$2" >"$1" || die "cannot create the CXL region: $1 refused $2"
}

# What `cxl create-region -t ram` does: interleave all cards in one region, which kmem makes a node.
add_cards() {
	await "the CXL bus" cd /sys/bus/cxl/devices
	cd /sys/bus/cxl/devices || return
	await "the CXL card" has_cards
	echo online_movable >/sys/devices/system/memory/auto_online_blocks
	region=$(cat decoder0.0/create_ram_region)
	put decoder0.0/create_ram_region "$region"
	put "$region/interleave_granularity" 256
	put "$region/interleave_ways" "$cards"
	card_bytes=$(cat mem0/ram/size)
	put "$region/size" $((card_bytes * cards))
	position=0
	for decoder in endpoint*/decoder*.0; do
		put "$decoder/mode" ram
		put "$decoder/dpa_size" "$card_bytes"
		put "$region/target$position" "${decoder#*/}"
		position=$((position + 1))
	done
	put "$region/commit" 1
	put ../drivers/cxl_region/bind "$region"
	await "the card's memory" grep -q '[-,]' /sys/devices/system/node/has_memory
	cd /
}

# A multipath drive also has a hidden device for its path, nvme0c0n1, which has no node in /dev.
find_drive() {
	for drive in /dev/nvme*n1; do
		! grep -qx 'tierbench-lab *' "/sys/block/${drive#/dev/}/device/serial" || return 0
	done
	return 1
}

mount_host() {
	options=trans=virtio,version=9p2000.L,msize=262144
	mount -t 9p -o "$options,cache=loose,ro" host /host ||
		die "cannot mount the host's files; the kernel needs 9P_FS and NET_9P_VIRTIO"
	mount -t proc proc /host/proc
	mount -t sysfs sys /host/sys
	mount -t cgroup2 cgroup2 /host/sys/fs/cgroup
	mount -t debugfs debugfs /host/sys/kernel/debug
	mount -t tracefs tracefs /host/sys/kernel/tracing
	mount -t devtmpfs dev /host/dev
	mount -t tmpfs -o mode=755 run /host/run
	mkdir -m 1777 /host/run/tmp /host/run/ssd /dev/shm /dev/pts
	mount -t devpts devpts /host/dev/pts
	ln -s /proc/self/fd /dev/fd
	ln -s fd/0 /dev/stdin
	ln -s fd/1 /dev/stdout
	ln -s fd/2 /dev/stderr
	await "the NVMe drive" find_drive
	mount -t ext4 -o noatime "$drive" /host/run/ssd || die "cannot mount the NVMe drive"

	eval "set -- $shares"
	n=0
	for folder; do
		mkdir -p "/host$folder"
		mount -t 9p -o "$options" "share$n" "/host$folder" || die "cannot mount $folder"
		n=$((n + 1))
	done
}

announce_trial() {
	until pidof tierbench-worker >/dev/null; do sleep 0.1; done
	echo trial >&3
}

# A builtin does the waiting, so that the heartbeat forks nothing during a measurement.
watch_host() {
	while echo alive >&3; do
		# shellcheck disable=SC3045 # busybox has -t
		if read -r -t 5 _ <&3; then
			kill -TERM "$1"
		fi
	done
}

mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
echo -1000 >/proc/self/oom_score_adj
for module in /modules/*.ko; do
	[ ! -f "$module" ] || insmod "$module"
done
rm -rf /modules
await "the virtio console" port control
exec 3<>"$(port control)"
echo alive >&3
[ "$tiering" != kmem ] || add_kmem
[ "$tiering" != cxl ] || add_cards
mount_host
ip link set lo up
hostname tierbench-lab

# Through pipes, because a port can be opened only once and scripts reopen /dev/stderr.
mkfifo /stdout /stderr
cat /stdout >"$(port stdout)" &
stdout=$!
cat /stderr >"$(port stderr)" &
stderr=$!
(
	echo 0 >/proc/self/oom_score_adj
	eval "exec env -i $command"
) </dev/null >/stdout 2>/stderr 3>&- &
job=$!
[ -z "$announces_trial" ] || announce_trial &
watch_host $job &
watcher=$!
wait $job
status=$?

# Whatever the command left running would keep the pipes open.
for process in /proc/[0-9]*; do
	case ${process#/proc/} in
	1 | "$stdout" | "$stderr" | "$watcher") ;;
	*) kill -KILL "${process#/proc/}" 2>/dev/null ;;
	esac
done
wait $stdout $stderr
echo "exit $status" >&3
poweroff -f
