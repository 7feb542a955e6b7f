/*
 * Preloaded in a guest, this answers the two mailbox commands that QEMU's card lacks, beneath
 * libcxl. Each answer is the bytes of a file, "health" or "alerts", in the folder $CARD_SCRIPT.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/cxl_mem.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

static int answer(struct cxl_send_command *command, const char *name)
{
	char path[4096];
	ssize_t got;
	int fd;

	snprintf(path, sizeof(path), "%s/%s", getenv("CARD_SCRIPT"), name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -1;
	got = read(fd, (void *)command->out.payload, command->out.size);
	close(fd);
	command->out.size = (__u32)got;
	command->retval = 0;
	return 0;
}

int ioctl(int fd, unsigned long request, ...) /* NOLINT(readability-inconsistent-*) */
{
	int (*real)(int, unsigned long, void *) = dlsym(RTLD_NEXT, "ioctl");
	struct cxl_send_command *command;
	va_list args;

	va_start(args, request);
	command = va_arg(args, struct cxl_send_command *);
	va_end(args);
	/* libcxl passes the request as an int, so its upper half is not 0. */
	if ((unsigned int)request != CXL_MEM_SEND_COMMAND)
		return real(fd, request, command);
	if (command->id == CXL_MEM_COMMAND_ID_GET_HEALTH_INFO)
		return answer(command, "health");
	if (command->id == CXL_MEM_COMMAND_ID_GET_ALERT_CONFIG)
		return answer(command, "alerts");
	return real(fd, request, command);
}
