/* For each line [[a...], [b...]] on stdin, prints Welch's p and his 99.9% interval, for SciPy to
 * check. */
#include "base/schema.h"
#include "reports/analysis/stats.h"

static struct sample sample_from_json(const json_t *array)
{
	struct numbers numbers;
	struct sample sample;

	schema_read(&schema_numbers, array, &numbers);
	sample = sample_of(numbers.items, numbers.count);
	free(numbers.items);
	return sample;
}

int main(void)
{
	for (json_t *pair; (pair = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL));
	     json_decref(pair)) {
		CLEANUP(sample_free) struct sample a = sample_from_json(json_array_get(pair, 0));
		CLEANUP(sample_free) struct sample b = sample_from_json(json_array_get(pair, 1));

		printf("%.17g %.17g\n", stats_welch_p(&a, &b),
		       stats_half_width(stats_difference(stats_estimate(&a), stats_estimate(&b)),
		                        0.001));
	}
	return 0;
}
