/* The rates that docs/method/statistics.md gives for change points. This program prints them. */
#include "base/random.h"
#include "reports/analysis/trend/steps.h"
#include "support.h"

#define SERIES 400
#define NIGHTS_MAX 60
#define RISK 0.05

static const size_t lengths[] = { 12, 20, 30, NIGHTS_MAX };

static const struct machine {
	double wander, memory; /* each night keeps `memory` of the last one's deviation */
	double own;            /* the noise that is new each night */
} machines[] = {
	{ 0, 0, 0.03 },    { 0.03, 0.5, 0 },    { 0.03, 0.8, 0 },     { 0.03, 0.9, 0 },
	{ 0.03, 0.95, 0 }, { 0.03, 0.8, 0.01 }, { 0.03, 0.95, 0.01 }, { 0.02, 0.9, 0.02 },
};

static double gauss(uint64_t *state)
{
	double radius = sqrt(-2 * log1p(-random_unit(random_at(1, ++*state))));

	return radius * cos(2 * M_PI * random_unit(random_at(2, *state)));
}

/* The share of series with any step or, if there is a real one, with a step at that night. */
static double share_with_a_step(const struct machine *machine, size_t nights, double factor)
{
	uint64_t state = 0;
	size_t found = 0;

	for (size_t series = 0; series < SERIES; series++) {
		const size_t truth = 4 + series % (nights - 7);
		double values[NIGHTS_MAX], deviation = machine->wander * gauss(&state);
		struct steps steps;
		bool has_step = false;

		for (size_t night = 0; night < nights; night++) {
			deviation =
				machine->memory * deviation +
				machine->wander * sqrt(1 - pow(machine->memory, 2)) * gauss(&state);
			values[night] = deviation + machine->own * gauss(&state) +
			                (night >= truth ? log(factor) : 0);
		}
		steps = steps_find(values, nights, RISK);
		for_each(start, steps.starts, steps.count)
			has_step |= factor == 1 || (*start + 2 >= truth && *start <= truth + 2);
		found += has_step;
		steps_free(&steps);
	}
	return (double)found / SERIES;
}

static void wandering_gives_few_false_steps(UNUSED void **state)
{
	for_each(nights, lengths, ARRAY_SIZE(lengths)) {
		double worst = 0;

		for_each(machine, machines, ARRAY_SIZE(machines))
			worst = fmax(worst, share_with_a_step(machine, *nights, 1));
		print_message("%zu nights: at most %.1f%% have a false step\n", *nights,
		              100 * worst);
		assert_true(worst <= RISK);
	}
}

static void a_step_of_a_fifth_is_found(UNUSED void **state)
{
	for_each(nights, lengths, ARRAY_SIZE(lengths)) {
		double worst = 1;

		for_each(machine, machines, ARRAY_SIZE(machines))
			worst = fmin(worst, share_with_a_step(machine, *nights, 1.2));
		print_message("%zu nights: at least %.1f%% show the step\n", *nights, 100 * worst);
		assert_true(worst >= (*nights < 20 ? 0.8 : 0.95));
	}
}

RUN_TESTS(cmocka_unit_test(wandering_gives_few_false_steps),
          cmocka_unit_test(a_step_of_a_fifth_is_found))
