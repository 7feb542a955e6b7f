# shellcheck shell=sh
# shellcheck disable=SC2154 # debian.sh, which runs first, sets $entry and $draft
# Finds the kernel $1, fetching Debian's if need be, and answers with three lines: its image, its
# release, and the root of its modules (empty if it has none).

# The x86 boot header says "HdrS" at 514, and at 526 where the version string is, less 512.
release_of() {
	[ "$(dd if="$1" bs=1 skip=514 count=4 2>/dev/null | tr -d '\0')" = HdrS ] ||
		fail 2 "$1 is not an x86 kernel image; give a bzImage or vmlinuz, not vmlinux"
	dd if="$1" bs=1 skip=$(($(od -An -tu2 -j526 -N2 "$1") + 512)) count=128 2>/dev/null |
		tr '\0' ' ' | head -n 1 | cut -d ' ' -f 1
}

index_modules() {
	need depmod kmod
	[ -e "$draft/root/lib" ] || ln -s usr/lib "$draft/root/lib"
	for modules in "$draft"/root/lib/modules/*/; do
		[ ! -d "$modules" ] || depmod -b "$draft/root" "$(basename "$modules")" 2>/dev/null
	done
}

# unpack_newest SERIES: of those that apt knows. From 6.19 on, the image and the modules have a package each.
unpack_newest() {
	release=$(ask_apt apt-cache pkgnames linux-image- |
		sed -nE "s/^linux-image-($1\.[0-9]+(-[0-9]+|\+deb[0-9.+]+)?-amd64)\$/\1/p" | sort -V | tail -n 1)
	[ -n "$release" ] || return
	if [ -n "$(ask_apt apt-cache pkgnames "linux-binary-$release")" ]; then
		unpack_packages "linux-binary-$release" "linux-modules-$release"
	else
		unpack_packages "linux-image-$release"
	fi
}

# fetch NAME SERIES SUITE: SERIES is a pattern. The host's own lists come first, as they have the
# security updates; but they may be stale, and cannot say which kernel is the latest.
fetch() {
	open_entry kernels "$1"
	if [ ! -d "$entry" ]; then
		command -v apt-get >/dev/null ||
			fail 3 "fetching a guest kernel needs Debian's apt; give your own kernel with --lab-kernel PATH"
		echo "tierbench: fetching Debian's Linux $1 into $entry (about 100 MB, once)" >&2
		start_draft
		{ [ "$1" != latest ] && unpack_newest "$2"; } || { use_suite "$3" && unpack_newest "$2"; } ||
			fail 3 "cannot download Linux $1 from Debian's $3; give your own kernel with --lab-kernel PATH"
		index_modules
		finish_draft
	fi
	use_unpacked "$entry"
}

# The modules of a build tree lie among its sources; modprobe needs them under lib/modules.
index_build_tree() {
	root=
	[ -s "$1/modules.order" ] || return 0
	open_entry kernels "tree-$({ echo "$1" && cat "$image" "$1/modules.order"; } | cksum | cut -d ' ' -f 1)"
	root=$entry
	[ ! -d "$entry" ] || return 0
	start_draft
	modules=$draft/root/lib/modules/$(release_of "$image")
	mkdir -p "$modules"
	ln -s "$1" "$modules/kernel"
	index_modules
	finish_draft
}

use_unpacked() {
	root=$1
	image=$(find "$root/boot" -name 'vmlinuz-*' 2>/dev/null | sort -V | tail -n 1)
	[ -n "$image" ] || image=$(find "$root/usr/lib/modules" -maxdepth 2 -name vmlinuz 2>/dev/null | sort -V | tail -n 1)
	[ -n "$image" ] ||
		fail 2 "$root has neither arch/x86/boot/bzImage nor boot/vmlinuz-*; build the kernel first"
}

use_path() {
	path=$(realpath "$1")
	case $path in
	*/arch/x86/boot/bzImage) path=${path%/arch/x86/boot/bzImage} ;;
	esac
	if [ -f "$path/arch/x86/boot/bzImage" ]; then
		image=$path/arch/x86/boot/bzImage
		index_build_tree "$path"
	elif [ -d "$path" ]; then
		use_unpacked "$path"
	elif [ "${path%.deb}" != "$path" ]; then
		open_entry kernels "deb-$(cksum <"$path" | cut -d ' ' -f 1)"
		if [ ! -d "$entry" ]; then
			start_draft
			dpkg-deb -x "$path" "$draft/root" 2>/dev/null || fail 2 "cannot unpack $path; give a linux-image package"
			index_modules
			finish_draft
		fi
		use_unpacked "$entry"
	else
		image=$path
		root=$(dirname "$(dirname "$path")")
	fi
}

case $1 in
6.1) fetch "$1" '6\.1' bookworm ;;
6.12) fetch "$1" '6\.12' trixie ;;
6.18) fetch "$1" '6\.18' trixie-backports ;;
latest) fetch "$1" '[0-9]+\.[0-9]+' trixie-backports ;;
*)
	[ -e "$1" ] || fail 2 "--lab-kernel: there is no kernel '$1'; use 6.1, 6.12, 6.18, latest, or the path of your own"
	use_path "$1"
	;;
esac

[ -r "$image" ] || fail 3 "cannot read $image; copy it to a place where you can read it"
release=$(release_of "$image")
if [ -z "$root" ] || [ ! -d "$root/lib/modules/$release" ]; then
	root=
elif [ ! -f "$root/lib/modules/$release/modules.dep" ]; then
	fail 2 "the modules in $root have no index; run: depmod -b $root $release"
fi
printf '%s\n' "$image" "$release" "$root" >&3
