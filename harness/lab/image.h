/* What the guest boots from. Initramfs and disk are unlinked files, so nothing is left behind. */
#pragma once

#include "lab/lab.h"

struct lab_image {
	char *kernel, *release;
	char *modules_root;       /* for modprobe -d; "" if the kernel has no modules */
	enum lab_tiering tiering; /* never LAB_TIERING_AUTO */
	char *qemu;
	char *qemu_root;     /* where it was unpacked; "" if it is installed */
	long qemu_version;   /* the major one */
	struct words shares; /* absolute, parents first; share N has the mount tag shareN */
	int initramfs, disk;
};

/* Fetches a missing kernel or QEMU. Call lab_image_free() even after a failure. */
int lab_image_build(struct lab_image *image, const struct lab *lab, const struct words *command,
                    struct error *err);
void lab_image_free(struct lab_image *image);
