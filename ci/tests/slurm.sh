#!/bin/bash
# slurm.sh FOLDER COMMAND...: runs a command beside a Slurm cluster of its own, on a private loopback.
# Nodes n1 to n3 work, n4 is never started, and n5 is stopped, so it takes a job and never answers.
set -eu
PATH=$PATH:/usr/sbin

if [ -z "${IS_UNSHARED-}" ]; then
	as_root=()
	[ "$(id -u)" = 0 ] || as_root=(--map-root-user)
	# With process ids of its own, nothing outlives this script.
	IS_UNSHARED=1 exec unshare "${as_root[@]}" --net --uts --pid --mount-proc --kill-child "$0" "$@"
fi
folder=$1
shift
mkdir -p "$folder/state"
hostname control
ip link set lo up
# getaddrinfo wants an address besides 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

export SLURM_CONF=$folder/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=control(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool-%n
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
MpiDefault=none
MailProg=/bin/true
MessageTimeout=100
SlurmdParameters=config_overrides
NodeName=n[1-5] NodeHostname=h[1-5] NodeAddr=127.0.0.[11-15] Port=[17001-17005] CPUs=4
PartitionName=all Nodes=ALL Default=YES State=UP
END
(umask 077 && head -c 128 /dev/urandom >"$folder/munge.key")
munged --force --key-file="$folder/munge.key" --socket="$folder/munge.socket" --pid-file="$folder/munge.pid" \
	--log-file="$folder/munge.log" --seed-file="$folder/munge.seed" 2>/dev/null
slurmctld -D >"$folder/slurmctld.log" 2>&1 &
for node in n1 n2 n3 n5; do
	slurmd -D -N $node >"$folder/$node.log" 2>&1 &
done
for _ in {1..300}; do
	[ "$(sinfo -h -N -n 'n[1-3,5]' -o %t | grep -cx idle)" != 4 ] || break
	sleep 0.2
done
kill -STOP $!
scontrol update NodeName=n4 State=DOWN Reason=test
"$@"
