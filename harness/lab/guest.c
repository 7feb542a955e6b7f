/* Starts the guest and watches it, so that it ends one way or another. */
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/units.h"
#include "lab/faults.h"
#include "lab/qemu.h"
#include "sys/process/spawn.h"

#define SILENCE_MAX_NS (120 * NS_PER_S) /* without a heartbeat, booting included */
#define STOP_GRACE_NS (60 * NS_PER_S)
#define CONSOLE_BYTES 16384
#define MONITOR_BYTES 4096
#define CONSOLE_LINES 30
#define POLL_MS 250

struct guest {
	pid_t qemu;
	struct pollfd sockets[QEMU_SOCKETS];
	int console_file;                             /* for --lab-console, or -1 */
	char console[CONSOLE_BYTES + 1], control[64]; /* the last that each of these said */
	char monitor[MONITOR_BYTES + 1];
	struct words faults;   /* the monitor's commands, until they are sent */
	uint64_t heard_ns;     /* the last sign of life */
	uint64_t stop_sent_ns; /* or 0 */
};

static void guest_free(struct guest *guest)
{
	spawn_kill(&guest->qemu);
	for (size_t i = 0; i < QEMU_SOCKETS; i++)
		close_fd(&guest->sockets[i].fd);
	close_fd(&guest->console_file);
	words_free(&guest->faults);
}

static int start(struct guest *guest, const struct words *argv, const struct lab_image *image,
                 struct error *err)
{
	int fds[QEMU_FDS] = { -1, -1, -1, -1, -1, image->initramfs, image->disk }, result = 0;
	struct spawn_request request = { argv, .fds = fds, .fd_count = QEMU_FDS };

	for (size_t i = 0; i < QEMU_SOCKETS && result == 0; i++) {
		int ends[2] = { -1, -1 };

		if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
			result = fail_errno(err, "cannot connect to the guest");
		guest->sockets[i] = (struct pollfd){ ends[0], POLLIN, 0 };
		fds[i] = ends[1];
	}
	/* QEMU's own complaints join the console. */
	request.output_fd = fds[QEMU_CONSOLE];
	if (result == 0)
		result = spawn_program(&request, &guest->qemu, err);
	for (size_t i = 0; i < QEMU_SOCKETS; i++)
		close_fd(&fds[i]);
	return result;
}

/* Appends to a text of at most `capacity` characters, dropping its oldest to make room. */
static void keep_tail(char *tail, size_t capacity, const char *data, size_t size)
{
	size_t fresh = MIN(size, capacity), length = strlen(tail);
	size_t kept = MIN(length, capacity - fresh);

	memmove(tail, tail + length - kept, kept);
	for (size_t i = size - fresh; i < size; i++)
		if (data[i] && data[i] != '\r')
			tail[kept++] = data[i];
	tail[kept] = '\0';
}

static void receive(struct guest *guest, enum qemu_fd which)
{
	char data[65536];
	ssize_t got = TEMP_FAILURE_RETRY(read(guest->sockets[which].fd, data, sizeof(data)));
	size_t size = (size_t)MAX(got, 0);

	if (!size)
		close_fd(&guest->sockets[which].fd);
	else if (which == QEMU_CONSOLE)
		keep_tail(guest->console, CONSOLE_BYTES, data, size);
	else if (which == QEMU_CONTROL)
		keep_tail(guest->control, sizeof(guest->control) - 1, data, size);
	else if (which == QEMU_MONITOR)
		keep_tail(guest->monitor, MONITOR_BYTES, data, size);
	else
		fd_write_all(which == QEMU_STDOUT ? STDOUT_FILENO : STDERR_FILENO, data, size);

	if (which == QEMU_CONSOLE && guest->console_file >= 0)
		fd_write_all(guest->console_file, data, size);
	/* The console is no sign of life, as a kernel that hangs may go on complaining there. */
	if (which != QEMU_CONSOLE && which != QEMU_MONITOR && size)
		guest->heard_ns = clock_now_ns();
}

static bool is_connected(const struct guest *guest)
{
	for (size_t i = 0; i < QEMU_SOCKETS; i++)
		if (guest->sockets[i].fd >= 0)
			return true;
	return false;
}

/* A rehearsal whose fault was not made would pass for a healthy run, so a refusal ends it. */
static int inject_when_due(struct guest *guest, struct error *err)
{
	const char *refusal = strstr(guest->monitor, "{\"error\"");
	auto_free char *commands = NULL;

	if (refusal)
		return fail_host(err, "QEMU refused to inject a fault: %.*s",
		                 (int)strcspn(refusal, "\n"), refusal);
	if (!guest->faults.count || !strstr(guest->control, "trial"))
		return 0;
	commands = words_join(&guest->faults, "\n");
	text_set(&commands, "{'execute':'qmp_capabilities'}\n%s\n", commands);
	words_free(&guest->faults);
	if (fd_write_all(guest->sockets[QEMU_MONITOR].fd, commands, strlen(commands)) < 0)
		return fail_errno(err, "cannot inject a fault");
	return 0;
}

/* Returns 0 when QEMU has closed its sockets, or an error if the guest has to be killed. */
static int watch(struct guest *guest, uint64_t timeout_ns, struct error *err)
{
	uint64_t start_ns = guest->heard_ns = clock_now_ns();

	while (is_connected(guest)) {
		uint64_t now_ns;

		if (poll(guest->sockets, QEMU_SOCKETS, POLL_MS) > 0)
			for (size_t i = 0; i < QEMU_SOCKETS; i++)
				if (guest->sockets[i].revents)
					receive(guest, (enum qemu_fd)i);
		TRY(inject_when_due(guest, err));
		now_ns = clock_now_ns();
		if (signals_caught() && !guest->stop_sent_ns) {
			if (!guest->control[0])
				return fail_host(err, "interrupted while the guest was booting");
			guest->stop_sent_ns = now_ns;
			fd_write_all(guest->sockets[QEMU_CONTROL].fd, "stop\n", strlen("stop\n"));
		}
		if (guest->stop_sent_ns && now_ns - guest->stop_sent_ns > STOP_GRACE_NS)
			return fail_host(err, "interrupted, and the guest did not stop");
		if (now_ns - guest->heard_ns > SILENCE_MAX_NS)
			return fail_host(err, "the guest hung: no sign of life for %s",
			                 units_duration(SILENCE_MAX_NS).text);
		if (now_ns - start_ns > timeout_ns) {
			(void)fail_host(err, "the guest timed out after %s",
			                units_duration((double)timeout_ns).text);
			return with_remedy(err, "raise --lab-timeout");
		}
	}
	return 0;
}

static int exit_status(struct guest *guest, struct error *err)
{
	const char *status = strstr(guest->control, "exit ");
	const char *panic = strstr(guest->console, "Kernel panic");
	auto_free char *fate = spawn_describe(spawn_wait(&guest->qemu));

	if (status)
		return (int)strtol(status + strlen("exit "), NULL, 10);
	if (panic)
		return fail_host(err, "the guest crashed: %.*s", (int)strcspn(panic, "\n"), panic);
	return fail_host(err, "the guest ended before its command did; QEMU %s", fate);
}

static void show_console(char *console)
{
	auto_words struct words lines = { 0 };

	for_each_line(line, console)
		words_add(&lines, "%s", text_flatten(line));
	fprintf(stderr, "tierbench: the guest's console %s\n",
	        lines.count ? "ended with:" : "is empty");
	for (size_t i = lines.count - MIN(lines.count, CONSOLE_LINES); i < lines.count; i++)
		fprintf(stderr, "  | %s\n", lines.items[i]);
}

static int open_console_file(struct guest *guest, const char *path, struct error *err)
{
	guest->console_file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	if (guest->console_file >= 0)
		return 0;
	(void)fail_errno(err, "--lab-console: cannot write %s", path);
	return as_input_error(err);
}

static bool uses_kvm(const struct lab *lab)
{
	/* QEMU emulates each access to a card, and KVM cannot do that for every instruction. */
	return lab->accel != LAB_ACCEL_TCG && !lab->cards &&
	       !text_equal(getenv("TIERBENCH_LAB_ACCEL") ?: "", "tcg") && qemu_can_use_kvm("");
}

int lab_run(const struct lab *lab, const struct words *command, struct error *err)
{
	CLEANUP(lab_image_free) struct lab_image image = { .initramfs = -1, .disk = -1 };
	CLEANUP(guest_free) struct guest guest = { .console_file = -1 };
	auto_words struct words argv = { 0 };
	bool kvm = uses_kvm(lab);
	int result;

	for (size_t i = 0; i < QEMU_SOCKETS; i++)
		guest.sockets[i].fd = -1;
#ifndef __x86_64__
	return fail_host(err, "the lab runs the host's own programs in an x86-64 guest, so it "
	                      "needs an x86-64 host");
#endif
	if (lab->console)
		TRY(open_console_file(&guest, lab->console, err));
	TRY(lab_image_build(&image, lab, command, err));
	faults_add_commands(&guest.faults, lab);
	qemu_arguments(&argv, lab, &image, kvm);
	fprintf(stderr,
	        "tierbench: booting Linux %s %s; counts and bytes are real, times are emulated\n",
	        image.release, kvm ? "under KVM" : "in software emulation");

	signals_catch();
	TRY(start(&guest, &argv, &image, err));
	result = watch(&guest, lab->timeout_ns, err) ?: exit_status(&guest, err);
	if (result < 0 && !signals_caught())
		show_console(guest.console);
	if (result == STATUS_OK && guest.faults.count)
		return fail_host(err, "no fault was injected, because the command ran no trial");
	return result;
}
