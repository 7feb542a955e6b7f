/* QEMU's command line. */
#pragma once

#include "lab/image.h"

/* The descriptors that QEMU is started with, in order. The first five are sockets. */
enum qemu_fd {
	QEMU_CONSOLE,
	QEMU_STDOUT,
	QEMU_STDERR,
	QEMU_CONTROL, /* the guest says "alive", "trial" and "exit STATUS"; we may say "stop" */
	QEMU_MONITOR, /* QEMU's machine protocol, QMP */
	QEMU_INITRAMFS,
	QEMU_DISK,
	QEMU_FDS,
};

#define QEMU_SOCKETS (QEMU_MONITOR + 1)

/* It takes both /dev/kvm and a CPU that reports vmx or svm: some sandboxes have only one. */
bool qemu_can_use_kvm(const char *root);

/* Appends the program and all its arguments. */
void qemu_arguments(struct words *argv, const struct lab *lab, const struct lab_image *image,
                    bool kvm);
