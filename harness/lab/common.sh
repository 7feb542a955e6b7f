# shellcheck shell=sh
# Goes in front of kernel.sh, qemu.sh and image.sh, which answer on descriptor 3.
set -eu
PATH=$PATH:/usr/sbin:/sbin

# fail STATUS MESSAGE
fail() {
	printf '%s\n' "$2" >&3
	exit "$1"
}

# need PROGRAM PACKAGE
need() {
	command -v "$1" >/dev/null || fail 3 "the lab needs $1; install the package $2"
}
