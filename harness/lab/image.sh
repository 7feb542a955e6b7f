# shellcheck shell=sh
# Writes the initramfs to descriptor 5 and a filesystem to descriptor 6, given the guest's
# configuration on descriptor 4.
root=$1 release=$2 tiering=$3 init=$4

need busybox busybox-static
need mkfs.ext4 e2fsprogs
busybox=$(command -v busybox)
! ldd "$busybox" >/dev/null 2>&1 ||
	fail 3 "the lab needs a static busybox; install the package busybox-static"

tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT
cd "$tree" || exit
mkdir bin dev host modules proc sys
cp "$busybox" bin/busybox
ln -s busybox bin/sh
printf '%s' "$init" >init
chmod 755 . init
cat /dev/fd/4 >config

wanted="virtio_pci virtio_console 9pnet_virtio 9p nvme crc32c_generic ext4"
[ "$tiering" != kmem ] || wanted="$wanted nfit dax_pmem device_dax kmem"
[ "$tiering" != cxl ] || wanted="$wanted cxl_port cxl_acpi cxl_mem cxl_pci dax_cxl kmem"

# A module that is not found may be built in; the guest says so if it is not. Without -C, a rule
# in the host's modprobe.d could hide one.
if [ -n "$root" ]; then
	need modprobe kmod
	for name in $wanted; do
		modprobe -C /dev/null -d "$root" -S "$release" --show-depends "$name" 2>/dev/null || true
	done | sed -n 's/^insmod \(.*[^ ]\) *$/\1/p' | awk '!seen[$0]++' >order
	number=100
	while IFS= read -r module; do
		number=$((number + 1))
		case $module in
		*.xz) "$busybox" xzcat "$module" ;;
		*.gz) "$busybox" zcat "$module" ;;
		*.zst) need zstd zstd && zstd -dcq "$module" ;;
		*) cat "$module" ;;
		esac >"modules/$number.ko"
	done <order
fi
find . | "$busybox" cpio -o -H newc -R 0:0 >&5 2>/dev/null

# No lazy initialisation: it would write to the drive in the middle of a measurement.
mkfs.ext4 -q -F -m 0 -N 4096 -O ^has_journal -E lazy_itable_init=0,nodiscard /dev/fd/6
