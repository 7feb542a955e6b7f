/* For each line [[a...], [b...]] on stdin, prints Welch's p and his 99.9% interval, for SciPy to
 * check. */
#include "reports/analysis/stats.h"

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
