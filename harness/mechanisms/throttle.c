#include "mechanisms/throttle.h"

/*
 * Reclaim writes in bursts, so the load is smoothed. The speed's logarithm integrates the load's.
 * Where load follows speed, that is a second-order loop, and these two damp it by 0.7.
 */
#define SMOOTHING_S 1.0
#define GAIN_PER_S 0.5
#define ERROR_MAX 1.0

struct throttle throttle_next(struct throttle last, const struct throttle_options *options,
                              double write_queue, double write_bytes_per_s, double seconds)
{
	double load = fmax(write_queue / options->queue,
	                   options->write_bytes_per_s
	                           ? write_bytes_per_s / (double)options->write_bytes_per_s
	                           : 0);
	double error, speed;

	seconds = fmin(seconds, SMOOTHING_S);
	load = last.load + (load - last.load) * (1 - exp(-seconds / SMOOTHING_S));
	error = fmax(-ERROR_MAX, fmin(log(load), ERROR_MAX));
	speed = (1 - last.pause_share) * exp(-GAIN_PER_S * seconds * error);
	return (struct throttle){ load, fmax(0, fmin(1 - speed, options->pause_max)) };
}
