/* Pressure stall totals, in microseconds, of the host and of the worker's cgroup. */
#include "collectors/collectors.h"
#include "sys/kfile.h"

/* Each line is "some|full avg10=... total=N". */
static bool add_totals(char *text, const char *resource, json_t *out)
{
	if (!text)
		return false;
	for_each_line(line, text) {
		const char *total = strstr(line, "total=");
		auto_free char *key = xasprintf("%s_%.4s_us", resource, line);

		if (total)
			doc_set_count(out, key, strtoull(total + strlen("total="), NULL, 10));
	}
	return true;
}

static int read_psi(UNUSED void *state, const struct collector_target *target, enum reading reading,
                    json_t *out, struct error *err)
{
	static const char *const resources[] = { "memory", "io" };
	bool found = false;

	for (size_t i = 0; i < ARRAY_SIZE(resources); i++) {
		auto_free char *host = kfile_read(target->root, "/proc/pressure/%s", resources[i]);
		auto_free char *own = NULL;

		found |= add_totals(host, resources[i], out);
		if (target->cgroup && reading == READING_EDGE) {
			own = kfile_read(target->root, "%s/%s.pressure", target->cgroup,
			                 resources[i]);
			add_totals(own, resources[i], doc_object(out, "cgroup"));
		}
	}
	if (found)
		return 0;
	(void)fail_host(err, "pressure stall information (PSI) is off");
	return with_remedy(err, "boot with psi=1, on a kernel built with CONFIG_PSI");
}

const struct collector psi_collector = {
	.name = "psi",
	.help = "Time stalled on memory and on I/O",
	.read = read_psi,
};
