#include "sys/process/process.h"

#include <dirent.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/file.h"
#include "sys/kfile.h"

#define PF_KTHREAD 0x00200000
#define KILL_ROUNDS_MAX 500

int cpu_times_read(const char *root, struct cpu_times *times, struct error *err)
{
	enum {
		USER,
		NICE,
		SYSTEM,
		IDLE,
		IOWAIT,
		IRQ,
		SOFTIRQ,
		FIELDS
	};
	auto_free char *text = kfile_read(root, "/proc/stat");
	char *next = text ? (char *)text_after(text, "cpu ") : NULL;
	uint64_t ns[FIELDS];

	if (!next)
		return fail_host(err, "cannot read /proc/stat");
	for (int field = 0; field < FIELDS; field++)
		ns[field] = strtoull(next, &next, 10) * clock_tick_ns();
	*times = (struct cpu_times){ ns[USER] + ns[NICE] + ns[SYSTEM], ns[IRQ] + ns[SOFTIRQ] };
	return 0;
}

bool process_read(const char *root, pid_t pid, struct process *process)
{
	/* Numbered as in proc(5). */
	enum {
		PARENT = 4,
		FLAGS = 9,
		MAJOR_FAULTS = 12,
		USER_TICKS = 14,
		SYSTEM_TICKS = 15,
		REAPED_USER_TICKS = 16,
		REAPED_SYSTEM_TICKS = 17,
		START_TICKS = 22,
	};
	auto_free char *text = kfile_read(root, "/proc/%d/stat", pid);
	/* The name may have spaces and brackets of its own. The state follows it. */
	char *next = text ? strrchr(text, ')') : NULL;
	uint64_t fields[START_TICKS + 1];
	char state;

	if (!next || strlen(next) < strlen(") S"))
		return false;
	state = next[strlen(") ")];
	next += strlen(") S");
	for (int i = PARENT; i <= START_TICKS; i++)
		fields[i] = strtoull(next, &next, 10);
	*process = (struct process){
		.is_kernel_thread = fields[FLAGS] & PF_KTHREAD,
		.is_zombie = state == 'Z',
		.parent = (pid_t)fields[PARENT],
		.reaped_cpu_ns =
			(fields[REAPED_USER_TICKS] + fields[REAPED_SYSTEM_TICKS]) * clock_tick_ns(),
		.cpu_ns = (fields[USER_TICKS] + fields[SYSTEM_TICKS]) * clock_tick_ns(),
		.major_faults = fields[MAJOR_FAULTS],
		.start_ticks = fields[START_TICKS],
	};
	return true;
}

pid_t *process_list(const char *root, size_t *count)
{
	auto_free char *folder = xasprintf("%s/proc", root);
	DIR *listing = opendir(folder);
	const struct dirent *entry;
	pid_t *pids = NULL;

	*count = 0;
	if (!listing)
		return NULL;
	while ((entry = readdir(listing)))
		if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9')
			*APPEND(pids, *count) = (pid_t)strtol(entry->d_name, NULL, 10);
	closedir(listing);
	return pids;
}

pid_t *process_family(const char *root, pid_t pid, size_t *count)
{
	size_t total;
	auto_free pid_t *all = process_list(root, &total);
	auto_free pid_t *parents = xcalloc(total + 1, sizeof(*parents));
	pid_t *family = NULL;

	*count = 0;
	for (size_t i = 0; i < total; i++) {
		struct process process;

		if (!process_read(root, all[i], &process))
			continue;
		if (all[i] == pid)
			*APPEND(family, *count) = pid;
		else
			parents[i] = process.parent;
	}
	for (size_t next = 0; next < *count; next++)
		for (size_t i = 0; i < total; i++)
			if (parents[i] == family[next])
				*APPEND(family, *count) = all[i];
	return family;
}

size_t process_signal_descendants(int number, const pid_t *spared, size_t spared_count)
{
	size_t count, alive = 0;
	auto_free pid_t *family = process_family("", getpid(), &count);

	for (size_t i = 1; i < count; i++) {
		struct process process;
		size_t s = 0;

		while (s < spared_count && spared[s] != family[i])
			s++;
		if (s == spared_count && process_read("", family[i], &process) &&
		    kill(family[i], number) == 0)
			alive += !process.is_zombie;
	}
	return alive;
}

/* In rounds, because they may fork meanwhile. One that is stuck in the kernel is left. */
size_t process_kill_descendants(const pid_t *spared, size_t spared_count)
{
	size_t at_first = process_signal_descendants(SIGKILL, spared, spared_count);

	for (size_t round = 0, alive = at_first; alive && round < KILL_ROUNDS_MAX; round++) {
		clock_sleep_ns(10 * NS_PER_MS);
		alive = process_signal_descendants(SIGKILL, spared, spared_count);
	}
	return at_first;
}

void process_find(const char *root, const struct words *names, struct words *running)
{
	size_t count;
	auto_free pid_t *pids = process_list(root, &count);

	for (size_t i = 0; i < count; i++) {
		auto_free char *path = xasprintf("%s/proc/%d/comm", root, pids[i]);
		auto_free char *text = NULL;
		struct error ignored;

		/* Past kfile, so that a capture names no process but those that were found. */
		if (file_read(path, KIB, &text, &ignored) == 0 &&
		    words_contain(names, text_trim(text))) {
			words_add(running, "%s", text_trim(text));
			kfile_note(root, path + strlen(root));
		}
	}
}

bool process_end(pid_t pid, uint64_t start_ticks, uint64_t wait_ns)
{
	/* Opened before the check, so that the number cannot pass to another process after it. */
	auto_fd int fd = (int)syscall(SYS_pidfd_open, pid, 0);
	struct pollfd exited = { fd, POLLIN, 0 };
	struct process process;

	if (fd < 0 || !process_read("", pid, &process) || process.start_ticks != start_ticks)
		return true;
	syscall(SYS_pidfd_send_signal, fd, SIGKILL, NULL, 0);
	return TEMP_FAILURE_RETRY(poll(&exited, 1, (int)(wait_ns / NS_PER_MS))) > 0;
}
