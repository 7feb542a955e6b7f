#include "run/trial/sampler.h"

#include "base/clock.h"

struct source {
	const struct collector *collector;
	void *state;
	char *run_failure, *trial_failure;
	bool opened, attached;
	uint64_t last_read_ns, cpu_ns;
};

static bool is_live(const struct source *source)
{
	return source->attached && !source->trial_failure;
}

void sampler_open(struct sampler *sampler, const struct collector *const *collectors,
                  const struct collector_target *target, bool allow_privileged)
{
	struct error err;

	*sampler = (struct sampler){ .target = *target };
	for (; *collectors; collectors++) {
		const struct collector *collector = *collectors;
		struct source *source = APPEND(sampler->sources, sampler->count);

		source->collector = collector;
		source->state = xcalloc(1, MAX(collector->state_size, 1));
		source->opened = allow_privileged || !collector->privileged;
		if (!source->opened)
			source->run_failure = xstrdup("privileged collectors are off; run as root "
			                              "with --set run.collectors=all");
		else if (collector->open && collector->open(source->state, target, &err) < 0)
			source->run_failure = error_line(&err);
	}
}

void sampler_close(struct sampler *sampler)
{
	for_each(source, sampler->sources, sampler->count) {
		if (source->opened && source->collector->close)
			source->collector->close(source->state);
		free(source->state);
		free(source->run_failure);
	}
	free(sampler->sources);
	*sampler = (struct sampler){ 0 };
}

void sampler_attach(struct sampler *sampler)
{
	struct error err;

	for_each(source, sampler->sources, sampler->count) {
		source->attached = !source->run_failure;
		if (source->attached && source->collector->attach &&
		    source->collector->attach(source->state, &sampler->target, &err) < 0)
			source->trial_failure = error_line(&err);
	}
}

void sampler_tick(struct sampler *sampler)
{
	for_each(source, sampler->sources, sampler->count) {
		if (is_live(source) && source->collector->tick) {
			uint64_t before_ns = clock_cpu_ns();

			source->collector->tick(source->state);
			source->cpu_ns += clock_cpu_ns() - before_ns;
		}
	}
}

static void read_source(const struct sampler *sampler, struct source *source, enum reading reading,
                        json_t *into)
{
	const struct collector *collector = source->collector;
	uint64_t now_ns = clock_now_ns(), before_ns;
	auto_json json_t *values = NULL;
	struct error err;

	if (!is_live(source) || (reading == READING_SAMPLE &&
	                         now_ns - source->last_read_ns < collector->min_interval_ns))
		return;
	before_ns = clock_cpu_ns();
	values = json_object();
	if (collector->read(source->state, &sampler->target, reading, values, &err) < 0)
		source->trial_failure = error_line(&err);
	else if (json_object_size(values))
		json_object_set(into, collector->name, values);
	source->last_read_ns = now_ns;
	source->cpu_ns += clock_cpu_ns() - before_ns;
}

static void read_clocks(json_t *into)
{
	doc_set_count(into, "time_ns", clock_now_ns());
	doc_set_count(into, "supervisor_cpu_ns", clock_cpu_ns());
}

json_t *sampler_read(struct sampler *sampler, enum moment moment)
{
	json_t *reading = json_object();

	if (moment != MOMENT_BEGIN)
		read_clocks(reading);
	for (size_t i = 0; i < sampler->count; i++)
		read_source(sampler,
		            &sampler->sources[moment == MOMENT_BEGIN ? sampler->count - 1 - i : i],
		            moment == MOMENT_SAMPLE ? READING_SAMPLE : READING_EDGE, reading);
	if (moment == MOMENT_BEGIN)
		read_clocks(reading);
	return reading;
}

void sampler_keep(struct sampler *sampler, const json_t *sample)
{
	auto_free char *line = thinned_wants_next(&sampler->kept) ? doc_dump(sample, false) : NULL;

	if (line)
		words_add(&sampler->kept.lines, "%s", line);
}

char *sampler_detach(struct sampler *sampler, struct trial *trial)
{
	char *samples = words_join(&sampler->kept.lines, "");

	for_each(source, sampler->sources, sampler->count) {
		const char *name = source->collector->name,
			   *failure = source->run_failure ?: source->trial_failure;

		if (failure) {
			trial_note_unavailable(trial, name, failure);
		} else {
			trial->collector_cpu_ns = trial->collector_cpu_ns ?: json_object();
			doc_set_count(trial->collector_cpu_ns, name, source->cpu_ns);
		}
		if (source->attached && source->collector->detach)
			source->collector->detach(source->state);
		free(source->trial_failure);
		source->trial_failure = NULL;
		source->attached = false;
		source->cpu_ns = 0;
	}
	thinned_free(&sampler->kept);
	return samples;
}
