#include "workloads/placement/watch.h"

#include "base/clock.h"
#include "workloads/placement/course.h"
#include "workloads/placement/heat.h"
#include "workloads/placement/lookup_sampler.h"
#include "workloads/placement/round_trips.h"

struct placement_watch {
	const struct store *store;
	struct worker *worker;
	struct locator locator;
	struct lookup_sampler sampler;
	struct round_trips trips;
	struct heat heat;
	char *failure; /* after which nothing more is located */

	uint64_t phase_steps;
	_Atomic uint64_t *moves; /* of the hot set */
	struct course course, earlier_course;

	uint64_t window_first_step, window_end_step; /* of the last one that ended */
	uint64_t paused_at_ns, paused_ns;
};

struct placement_watch *placement_watch_open(const struct store *store, uint64_t phase_steps)
{
	struct worker *worker = store->request->worker;
	struct placement_watch *watch;

	if (!worker->job.placement_hz)
		return NULL;
	watch = xcalloc(1, sizeof(*watch));
	watch->store = store;
	watch->worker = worker;
	watch->locator = (struct locator){ &worker->job, page_finder_of(getpid()) };
	watch->heat.request = store->request;
	watch->phase_steps = phase_steps;
	watch->moves = workload_tally(worker->progress, "hot_set_moves");
	lookup_sampler_init(&watch->sampler, store, &watch->locator);
	round_trips_init(&watch->trips, store, &watch->locator);
	return watch;
}

static void keep_failure(struct placement_watch *watch, int result, const struct error *err)
{
	if (result < 0)
		watch->failure = error_line(err);
}

/* The time that the workload has run: from the first step, and without the waits between windows.
 */
static uint64_t running_ns(struct placement_watch *watch, uint64_t step)
{
	uint64_t now_ns = clock_now_ns();

	if (step == watch->window_end_step)
		watch->paused_ns += now_ns - watch->paused_at_ns;
	return now_ns - watch->paused_ns;
}

static void extend_course(struct placement_watch *watch, uint64_t step, uint64_t now_ns)
{
	const struct served_tallies *served = &watch->sampler.served;
	struct course_point point = { now_ns, step, *served->samples,
		                      .fast_lookups = *served->lookups[PLACE_FAST] };

	for_each(lookups, served->lookups, PLACE_COUNT)
		point.lookups += **lookups;
	if (step && watch->phase_steps && step % watch->phase_steps == 0) {
		++*watch->moves;
		watch->earlier_course = watch->course;
		watch->course = (struct course){ 0 };
	}
	course_offer(&watch->course, point);
}

static int look(struct placement_watch *watch, uint64_t step, uint64_t now_ns, struct error *err)
{
	if (!hwloc_bitmap_iszero(watch->worker->job.slow_nodes))
		TRY(round_trips_look(&watch->trips, now_ns, err));
	if (watch->store->type->counts_served)
		return 0;
	return lookup_sampler_before_step(&watch->sampler, step, now_ns, err);
}

void placement_watch_before_step(struct placement_watch *watch, uint64_t step)
{
	struct error err;
	uint64_t now_ns;

	if (!watch)
		return;
	now_ns = running_ns(watch, step);
	extend_course(watch, step, now_ns);
	if (!watch->failure)
		keep_failure(watch, look(watch, step, now_ns, &err), &err);
}

void placement_watch_after_step(struct placement_watch *watch)
{
	struct error err;

	if (watch && !watch->failure)
		keep_failure(watch, lookup_sampler_after_step(&watch->sampler, &err), &err);
}

void placement_watch_end_window(struct placement_watch *watch)
{
	if (!watch)
		return;
	watch->window_first_step = watch->window_end_step;
	watch->window_end_step = watch->worker->progress->steps;
	if (watch->window_end_step > watch->window_first_step)
		watch->paused_at_ns = clock_now_ns();
	round_trips_forget(&watch->trips);
}

/* One trial of each cell gives the report its heat map. */
void placement_watch_stop(struct placement_watch *watch)
{
	struct error err;

	if (watch && !watch->failure && watch->worker->job.describe)
		keep_failure(watch,
		             heat_locate_rows(&watch->heat, watch->store, &watch->locator, &err),
		             &err);
}

/* The last phase, unless the trial ended in its first half. The first is one only from a slow
 * start. */
static void add_course(const struct placement_watch *watch, struct placement_facts *facts)
{
	bool is_cut_short = 2 * course_steps(&watch->course) < course_steps(&watch->earlier_course);
	const struct course *course = is_cut_short ? &watch->earlier_course : &watch->course;

	if (course->points[0].step || watch->heat.request->slow_start_share > 0)
		course_slices(course, &facts->slices, &facts->slice_count);
}

int placement_watch_finish(struct placement_watch *watch, struct error *err)
{
	struct placement_facts *facts;
	struct heat_steps steps;
	int result = 0;

	if (!watch)
		return 0;
	steps = (struct heat_steps){ watch->window_first_step, watch->window_end_step,
		                     MAX(watch->window_first_step, watch->course.points[0].step) };
	facts = watch->worker->facts.placement = xcalloc(1, sizeof(*facts));
	*facts = (struct placement_facts){ .failure = watch->failure, .best_fast_share = NAN };
	if (!watch->failure) {
		add_course(watch, facts);
		result = heat_count(&watch->heat, steps, facts, err);
	}
	heat_free(&watch->heat);
	lookup_sampler_free(&watch->sampler);
	page_finder_close(&watch->locator.pages);
	free(watch);
	return result;
}
