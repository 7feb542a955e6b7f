# shellcheck shell=sh
# shellcheck disable=SC2154 # debian.sh, which runs first, sets $entry and $draft
# Finds the QEMU $1, which is "host", "10" or a path, and answers with three lines: its program, its
# major version, and the folder that it was unpacked in (empty unless it was fetched).

major_version_of() {
	"$1" --version 2>/dev/null | sed -n 's/^QEMU emulator version \([0-9]*\).*/\1/p'
}

# Debian 12's backport runs on the libraries of Debian 12's own QEMU, which is why that is needed too.
fetch() {
	open_entry qemu 10
	[ ! -d "$entry" ] || return 0
	echo "tierbench: this host has QEMU $version; fetching Debian's QEMU 10 into $entry (13 MB, once)" >&2
	start_draft
	{ use_suite bookworm-backports && unpack_packages qemu-system-x86 qemu-system-common qemu-system-data seabios; } ||
		fail 3 "cannot download QEMU 10 from Debian's bookworm-backports; give your own with --lab-qemu PATH"
	[ -n "$(major_version_of "$draft/root/usr/bin/qemu-system-x86_64")" ] ||
		fail 3 "Debian 12's QEMU 10 does not run on this host's libraries; give your own with --lab-qemu PATH"
	finish_draft
}

case $1 in
host | 10)
	need qemu-system-x86_64 qemu-system-x86
	program=$(command -v qemu-system-x86_64)
	;;
*) program=$(realpath -s -- "$1") ;;
esac
version=$(major_version_of "$program")
[ -n "$version" ] || fail 2 "--lab-qemu: $program is not QEMU; use auto, host, 10, or the path of a qemu-system-x86_64"

root=
if [ "$1" = 10 ] && [ "$version" -lt 10 ]; then
	fetch
	root=$entry program=$entry/usr/bin/qemu-system-x86_64
	version=$(major_version_of "$program")
fi
printf '%s\n' "$program" "$version" "$root" >&3
