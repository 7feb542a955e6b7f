#include "model/metrics/app.h"

#include "model/metrics/evaluation.h"

static const struct {
	enum unit unit;
	double scale;
} units[] = {
	[APP_UNIT_NUMBER] = { UNIT_NUMBER, 1 },
	[APP_UNIT_PER_S] = { UNIT_PER_S, 1 },
	[APP_UNIT_BYTES] = { UNIT_BYTES, 1 },
	[APP_UNIT_BYTES_PER_S] = { UNIT_BYTES_PER_S, 1 },
	[APP_UNIT_PERCENT] = { UNIT_FRACTION, 0.01 },
	[APP_UNIT_NS] = { UNIT_NS, 1 },
	[APP_UNIT_US] = { UNIT_NS, 1e3 },
	[APP_UNIT_MS] = { UNIT_NS, 1e6 },
	[APP_UNIT_S] = { UNIT_NS, 1e9 },
};

/* One allocation, so that free() releases it. */
struct named_metric {
	struct metric metric;
	char name[sizeof(APP_METRIC_PREFIX) + APP_NAME_MAX];
};

/* The record has the number as the program gave it, or else a text that says why there is none. */
static double formula_app(struct evaluation *e, const struct metric *metric)
{
	const struct app_metric *declared =
		app_metrics_find(&e->manifest->facts.app_metrics, metric->source);
	const json_t *figure = json_object_get(e->trial->worker.app, metric->source);

	if (json_is_number(figure))
		return json_number_value(figure) * (declared ? units[declared->unit].scale : 1);
	if (json_is_string(figure))
		return evaluation_missing(e, "%s", json_string_value(figure));
	return evaluation_missing(
		e,
		"the command did not give it; have it write 'metric %s=VALUE' to $TIERBENCH_FD, "
		"or set metric.%s.pattern",
		metric->source, metric->source);
}

struct metric *app_metric_make(const char *name, enum unit unit, enum better better, bool is_timed)
{
	auto_free char *lower = xstrdup(name);
	struct named_metric *made;
	const char *own;

	if (strncasecmp(name, APP_METRIC_PREFIX, strlen(APP_METRIC_PREFIX)) != 0 ||
	    !app_name_normalize(lower + strlen(APP_METRIC_PREFIX)))
		return NULL;
	made = xcalloc(1, sizeof(*made));
	snprintf(made->name, sizeof(made->name), APP_METRIC_PREFIX "%s",
	         lower + strlen(APP_METRIC_PREFIX));
	own = made->name + strlen(APP_METRIC_PREFIX);
	made->metric = (struct metric){ made->name,
		                        own,
		                        unit,
		                        better,
		                        formula_app,
		                        own,
		                        "A figure that the program itself gave",
		                        is_timed,
		                        .is_app = true };
	return &made->metric;
}

struct metric *app_metric_of(const struct app_metrics *declared, const char *name)
{
	const struct app_metric *found =
		strlen(name) > strlen(APP_METRIC_PREFIX)
			? app_metrics_find(declared, name + strlen(APP_METRIC_PREFIX))
			: NULL;

	return found ? app_metric_make(name, units[found->unit].unit, found->better,
	                               !found->is_untimed)
	             : app_metric_make(name, UNIT_NUMBER, BETTER_NEITHER, true);
}

const struct metric *metric_keep(const struct metric *metric)
{
	return metric && metric->is_app
	               ? app_metric_make(metric->name, metric->unit, metric->better, metric->timed)
	               : metric;
}

void metric_release(const struct metric *metric)
{
	if (metric && metric->is_app)
		free((void *)metric);
}
