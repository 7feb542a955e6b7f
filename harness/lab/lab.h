/* A QEMU guest with DRAM, slow memory and an NVMe drive, which sees the host's files. */
#pragma once

#include "model/profile/profile.h"

/* Where the guest mounts its drive. */
#define LAB_SSD "/run/ssd"

/* The link of a healthy emulated card. */
#define LAB_LINK_GT_PER_S 32
#define LAB_LINK_LANES 16

/* Adds one of QEMU's options: its name, and its value as printf() would write it. */
#define OPTION(argv, name, ...) (words_add(argv, name), words_add(argv, __VA_ARGS__))

/* How the guest's kernel learns of its slow memory. */
enum lab_tiering {
	LAB_TIERING_AUTO,
	LAB_TIERING_HMAT, /* as nodes without CPUs, whose speed is in ACPI's HMAT table */
	LAB_TIERING_KMEM, /* as an NVDIMM, which the driver kmem turns into a node */
	LAB_TIERING_CXL,  /* as a CXL card, through the kernel's CXL drivers */
};

enum lab_accel {
	LAB_ACCEL_AUTO,
	LAB_ACCEL_TCG, /* QEMU's software emulation, even where KVM would work */
};

/* Each row of lab_options is a flag: --lab-NAME. Sizes of 0 are chosen by lab_size(). */
struct lab {
	char *kernel, *qemu, *console;
	uint64_t sockets, cpus, slow_tiers, cards, fast_bytes, slow_bytes, disk_bytes, timeout_ns;
	int tiering, accel; /* the enums above */

	struct words shares;      /* host folders that the guest may write */
	struct words faults;      /* to inject: names, or lists of them with commas */
	struct words qemu_args;   /* added to QEMU's command */
	struct words environment; /* NAME=value, for the guest's command */
};

extern const struct option_row lab_options[];
/* What --lab-inject takes, with commas between. The caller frees it. */
char *lab_fault_names(void);

/* Fills in what the flags left open: to fit `profile` or, if that is NULL, a small default. */
int lab_size(struct lab *lab, const struct profile *profile, struct error *err);

/*
 * Runs a command in the guest, as root, and passes on its stdout and stderr. Returns its exit
 * status, or an error, after showing the console's last lines, if the guest did not give one.
 */
int lab_run(const struct lab *lab, const struct words *command, struct error *err);
void lab_free(struct lab *lab);
