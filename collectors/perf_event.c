#include "collectors/perf_event.h"

#include <linux/capability.h>

#include "sys/kfile.h"

#define DEBIAN_PARANOID 3 /* from here on, Debian's and Ubuntu's kernels want CAP_SYS_ADMIN */

static bool has_capability(int capability)
{
	auto_free char *status = kfile_read("", "/proc/self/status");
	const char *line = status ? strstr(status, "CapEff:") : NULL;

	return line && strtoull(line + strlen("CapEff:"), NULL, 16) >> capability & 1;
}

static int fail_denied(struct error *err, enum paranoid_level needed)
{
	auto_free char *text = kfile_read("", "/proc/sys/kernel/perf_event_paranoid");
	bool filtered = kfile_field("", "Seccomp:", "/proc/self/status") > 0;
	long level = strtol(text ?: "-1", NULL, 10);

	if (level > needed && !has_capability(CAP_SYS_ADMIN) &&
	    (level >= DEBIAN_PARANOID || !has_capability(CAP_PERFMON))) {
		(void)fail_host(err,
		                "perf_event_open is denied, as kernel.perf_event_paranoid is %ld",
		                level);
		return with_remedy(err, "run as root, or set that sysctl to %d or less%s", needed,
		                   filtered ? "; a seccomp filter is also in force" : "");
	}
	if (filtered) {
		(void)fail_host(
			err, "perf_event_open is denied under a seccomp filter, as in a container");
		return with_remedy(err,
		                   "allow the call in the seccomp profile, or run on the host");
	}
	(void)fail_host(err,
	                "perf_event_open is denied, though this process has the rights for it");
	return with_remedy(err, "check whether a user namespace, a security module or kernel "
	                        "lockdown blocks the call");
}

int perf_fail(struct error *err, int error_number, enum paranoid_level needed)
{
	if (error_number == EACCES || error_number == EPERM)
		return fail_denied(err, needed);
	if (error_number == ENOENT || error_number == EOPNOTSUPP || error_number == EINVAL) {
		(void)fail_host(err, "the CPU does not provide this hardware counter");
		return with_remedy(err, "in a virtual machine, pass the CPU's performance counters "
		                        "(PMU) through to the guest");
	}
	errno = error_number;
	(void)fail_errno(err, "perf_event_open failed");
	return with_remedy(
		err,
		error_number == ENOSYS
			? "use a kernel with CONFIG_PERF_EVENTS, outside any sandbox that hides it"
			: "raise ulimit -n, and stop other programs that use perf");
}

int perf_add_count(int fd, const char *name, json_t *out, struct error *err)
{
	json_t *event = doc_object(out, name);
	uint64_t values[3];

	if (read(fd, values, sizeof(values)) != sizeof(values))
		return fail_errno(err, "cannot read the %s counter", name);
	doc_add_count(event, "value", values[0]);
	doc_add_count(event, "enabled_ns", values[1]);
	doc_add_count(event, "running_ns", values[2]);
	return 0;
}
