#include "workloads/stores/hinted/hint_plan.h"

#include <math.h>

#define SMOOTHING_STEPS 16
#define OUTLIER 8.0 /* the pause at a window's edge is no step */

struct hint_pace hint_pace_next(struct hint_pace last, uint64_t period_ns, uint64_t ahead_ns)
{
	double period = fmax((double)period_ns, 1);

	if (last.period_ns > 0)
		period =
			last.period_ns +
			(fmin(period, OUTLIER * last.period_ns) - last.period_ns) / SMOOTHING_STEPS;
	return (struct hint_pace){ period, (uint64_t)fmin(fmax(ceil((double)ahead_ns / period), 1),
		                                          HINT_LEAD_MAX) };
}

uint64_t hint_catch_up(uint64_t next, uint64_t threads, uint64_t running, uint64_t lead)
{
	if (next > running)
		return next;
	next += (running + lead - next) / threads * threads;
	return next > running ? next : next + threads;
}

size_t hint_run_length(const uint64_t *pages, size_t count)
{
	size_t length = count > 0;

	while (length < count && pages[length] == pages[0] + length)
		length++;
	return length;
}
