#include "workloads/command/working_set.h"

#include "sys/kfile.h"
#include "sys/process/cgroup_members.h"
#include "sys/process/process.h"

/* A program that grows this much within a round is still loading, and touches all that it loads. */
#define GROWTH_MAX 1.1
#define GROWTH_NOISE_BYTES (1.0 * MIB)
/* Walking the page tables holds the program's memory map, so rests keep that to this share of time.
 */
#define BUSY_ONE_IN 20

struct memory_use {
	double touched_bytes, total_bytes;
};

static pid_t *list_processes(const struct working_set *meter, size_t *count)
{
	const struct observed_job *job = meter->worker->job.workload.observed;

	return job && !job->pid ? cgroup_processes("", job->cgroup, count)
	                        : process_family("", job ? (pid_t)job->pid : getpid(), count);
}

/* In bytes; 0 if it is not there. */
static double field_of(const char *rollup, const char *label)
{
	const char *found = strstr(rollup ?: "", label);

	return found ? strtod(found + strlen(label), NULL) * KIB : 0;
}

/* A page that several processes share counts once, as in Pss. */
static struct memory_use read_use(const pid_t *pids, size_t count)
{
	struct memory_use use = { 0 };

	for_each(pid, pids, count) {
		auto_free char *rollup =
			*pid == getpid() ? NULL : kfile_read("", "/proc/%d/smaps_rollup", *pid);
		double resident = rollup ? field_of(rollup, "\nRss:") : 0,
		       own = rollup ? field_of(rollup, "\nPss:") : 0;

		if (resident == 0)
			continue;
		use.touched_bytes += field_of(rollup, "\nReferenced:") * own / resident;
		use.total_bytes += own + field_of(rollup, "\nSwapPss:");
	}
	return use;
}

static void clear_bits(struct working_set *meter, const pid_t *pids, size_t count)
{
	for_each(pid, pids, count) {
		auto_free char *path = xasprintf("/proc/%d/clear_refs", *pid);
		struct error err;

		if (*pid != getpid() && kfile_write(path, "1", &err) < 0 &&
		    (err.code == -EACCES || err.code == -EPERM) &&
		    kfile_field("", "VmRSS:", "/proc/%d/status", *pid) > 0)
			text_set(&meter->failure, "%s; run as the program's user, or as root",
			         err.what);
	}
}

static double scanned_pages(void)
{
	return kfile_field("", "\npgscan_anon ", "/proc/vmstat");
}

static void add_number(struct numbers *numbers, double value)
{
	*APPEND(numbers->items, numbers->count) = value;
}

static void keep_round(struct working_set *meter, double total_bytes)
{
	_Atomic uint64_t *level = workload_tally(meter->worker->progress, "working_set_bytes");

	for (size_t age = 0; age < meter->age; age++)
		add_number(&meter->touched[age], meter->touched_bytes[age]);
	add_number(&meter->totals, total_bytes);
	*level = (uint64_t)meter->touched_bytes[meter->age - 1];
}

static uint64_t age_ns(const struct working_set *meter, size_t age)
{
	return meter->worker->job.working_set_ns >> (WORKING_SET_AGES - 1 - age);
}

/* Returns whether the round goes on. */
static bool take_reading(struct working_set *meter, struct memory_use use)
{
	if (use.total_bytes > GROWTH_MAX * meter->first_total_bytes + GROWTH_NOISE_BYTES ||
	    use.total_bytes < meter->first_total_bytes / 2)
		return false;
	meter->touched_bytes[meter->age] =
		fmax(use.touched_bytes, meter->age ? meter->touched_bytes[meter->age - 1] : 0);
	if (++meter->age < WORKING_SET_AGES)
		return true;
	keep_round(meter, use.total_bytes);
	meter->age = 0;
	return false;
}

/* Reclaim chooses its victims by the same bits, and clears them too. */
static void watch_reclaim(struct working_set *meter)
{
	meter->saw_reclaim |= scanned_pages() > meter->first_scanned_pages;
	if (meter->saw_reclaim && !meter->worker->job.forces_working_set)
		text_set(&meter->failure,
		         "the kernel was reclaiming memory, and measuring the working set would "
		         "have changed which pages it evicts; give the program enough memory, or "
		         "set run.working_set = yes");
}

void working_set_tick(struct working_set *meter)
{
	const uint64_t start_cpu_ns = clock_cpu_ns();
	auto_free pid_t *pids = NULL;
	struct memory_use use;
	size_t count;

	if (!meter->worker || meter->failure || clock_now_ns() < meter->due_ns)
		return;
	watch_reclaim(meter);
	if (meter->failure)
		return;
	pids = list_processes(meter, &count);
	use = read_use(pids, count);
	if (!meter->round_ns || !take_reading(meter, use)) {
		/* One that ends as the program exits is kept, in case there is no whole one. */
		if (meter->age && use.total_bytes < meter->first_total_bytes / 2)
			keep_round(meter, meter->first_total_bytes);
		clear_bits(meter, pids, count);
		meter->round_ns = clock_now_ns();
		meter->first_total_bytes = use.total_bytes;
		meter->age = 0;
	}
	meter->due_ns = meter->round_ns + age_ns(meter, meter->age);
	if ((clock_cpu_ns() - start_cpu_ns) * BUSY_ONE_IN > meter->worker->job.working_set_ns / 2 &&
	    ++meter->slow_readings > WORKING_SET_AGES)
		text_set(&meter->failure, "reading the program's page tables takes too long for "
		                          "such a short interval; raise run.working_set_window");
}

static void free_rounds(struct working_set *meter)
{
	for_each(values, meter->touched, WORKING_SET_AGES)
		free(values->items);
	free(meter->totals.items);
	free(meter->failure);
	*meter = (struct working_set){ 0 };
}

void working_set_start(struct working_set *meter, struct worker *worker)
{
	free_rounds(meter);
	*meter = (struct working_set){ worker, .first_scanned_pages = scanned_pages() };
	if (!worker->job.working_set_ns)
		meter->failure =
			xstrdup(worker->job.workload.observed
		                        ? "the working set was not asked for; add --working-set"
		                        : "run.working_set is no");
	else if (!worker->job.forces_working_set && json_object_size(worker->job.controllers))
		meter->failure = xstrdup("measuring the working set would disturb the policy; set "
		                         "run.working_set = yes to measure it anyway");
}

static int compare_doubles(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static double median_of(struct numbers *values)
{
	qsort(values->items, values->count, sizeof(double), compare_doubles);
	return (values->items[(values->count - 1) / 2] + values->items[values->count / 2]) / 2;
}

void working_set_conclude(struct working_set *meter)
{
	struct working_set_facts *facts =
		meter->worker->facts.working_set ?: xcalloc(1, sizeof(*facts));

	schema_free(&working_set_facts_schema, facts);
	meter->worker->facts.working_set = facts;
	if (meter->age && !meter->failure)
		keep_round(meter, meter->first_total_bytes);
	*facts = (struct working_set_facts){
		.total_bytes = NAN,
		.is_lower_bound = meter->saw_reclaim && meter->worker->job.forces_working_set
	};
	for (size_t age = 0; age < WORKING_SET_AGES && meter->touched[age].count; age++) {
		add_number(&facts->ages_ns, (double)age_ns(meter, age));
		add_number(&facts->touched_bytes,
		           fmax(median_of(&meter->touched[age]),
		                age ? facts->touched_bytes.items[age - 1] : 0));
		facts->rounds = meter->touched[age].count;
	}
	facts->window_ns = meter->worker->job.working_set_ns;
	if (facts->rounds)
		facts->total_bytes = median_of(&meter->totals);
	facts->failure = TAKE(meter->failure);
	free_rounds(meter);
}
