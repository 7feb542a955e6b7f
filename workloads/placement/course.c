#include "workloads/placement/course.h"

#include "base/clock.h"

#define FIRST_SLICE_NS (10 * NS_PER_MS)

void course_offer(struct course *course, struct course_point point)
{
	if (course->count &&
	    point.ns - course->points[course->count - 1].ns < FIRST_SLICE_NS << course->thinnings)
		return;
	course->points[course->count++] = point;
	if (course->count <= COURSE_POINTS_MAX)
		return;
	course->count = COURSE_POINTS_MAX / 2 + 1;
	course->thinnings++;
	for (size_t i = 0; i < course->count; i++)
		course->points[i] = course->points[2 * i];
}

uint64_t course_steps(const struct course *course)
{
	return course->count ? course->points[course->count - 1].step - course->points[0].step : 0;
}

void course_slices(const struct course *course, struct share_slice **slices, size_t *count)
{
	for (size_t i = 1; i < course->count; i++) {
		const struct course_point *from = &course->points[i - 1], *to = from + 1;

		if (to->lookups > from->lookups)
			*APPEND(*slices, *count) = (struct share_slice){
				.end_ns = to->ns - course->points[0].ns,
				.samples = to->samples - from->samples,
				.fast_share = (double)(to->fast_lookups - from->fast_lookups) /
				              (double)(to->lookups - from->lookups),
			};
	}
}
