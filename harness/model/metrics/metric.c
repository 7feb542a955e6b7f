#include "model/metrics/metric.h"

#include "model/mechanism.h"
#include "model/metrics/table.h"

static const struct metric *find_among(const struct metric *rows, size_t count, const char *name)
{
	for_each(metric, rows, count)
		if (text_equal_nocase(metric->name, name))
			return metric;
	return NULL;
}

static size_t metric_count_of(const struct mechanism *mechanism)
{
	size_t count = 0;

	while (mechanism->metrics && mechanism->metrics[count].name)
		count++;
	return count;
}

static bool is_among(const struct metric *metric, const struct metric *rows, size_t count)
{
	return (uintptr_t)metric - (uintptr_t)rows < count * sizeof(*rows);
}

/* The name of the core metric that a mechanism's own come after. */
static const char *anchor_of(const struct mechanism *mechanism)
{
	return mechanism->metrics_after ?: core_metrics[core_metric_count - 1].name;
}

/* What follows a core metric, once the mechanisms before `rest` have had their turn. */
static const struct metric *after_core(const struct metric *core,
                                       const struct mechanism *const *rest)
{
	for (; *rest; rest++)
		if ((*rest)->metrics && text_equal(anchor_of(*rest), core->name))
			return (*rest)->metrics;
	return is_among(core + 1, core_metrics, core_metric_count) ? core + 1 : NULL;
}

const struct metric *metric_next(const struct metric *metric)
{
	const struct mechanism *const *owner = mechanisms;

	if (!metric)
		return core_metrics;
	if (is_among(metric, core_metrics, core_metric_count))
		return after_core(metric, mechanisms);
	if (metric[1].name)
		return metric + 1;
	while (!is_among(metric, (*owner)->metrics, metric_count_of(*owner)))
		owner++;
	return after_core(find_among(core_metrics, core_metric_count, anchor_of(*owner)),
	                  owner + 1);
}

const struct metric *metric_find(const char *name)
{
	const struct metric *found = find_among(core_metrics, core_metric_count, name);

	for_each_mechanism(mechanism)
		found = found ?: find_among(mechanism->metrics, metric_count_of(mechanism), name);
	return found;
}

static bool has_feature(const struct feature *feature, const struct evaluation *e)
{
	if (feature->figure)
		return doc_get(e->trial->window.probe, feature->figure);
	return feature->sign ? doc_count(e->end, feature->sign) : feature->is_present(e);
}

double metric_of_trial(const struct metric *metric, const struct manifest *manifest,
                       const struct trial *trial, struct evaluation *evaluation)
{
	double value;

	*evaluation = (struct evaluation){
		.manifest = manifest,
		.trial = trial,
		.begin = trial->readings.begin,
		.end = trial->readings.end,
		.samples = NAN,
		.uncertainty = NAN,
	};
	evaluation->lacks_feature = metric->needs && !has_feature(metric->needs, evaluation);
	if (evaluation->lacks_feature)
		return evaluation_missing(evaluation, "%s", metric->needs->absence);
	value = metric->formula(evaluation, metric);
	return isfinite(value) ? value
	                       : evaluation_missing(evaluation, "the record lacks what it needs");
}

double metric_over(const char *name, const struct manifest *manifest, const json_t *from,
                   const json_t *to)
{
	static const struct trial no_trial;
	const struct metric *metric = metric_find(name);
	struct evaluation evaluation = { manifest, &no_trial, from, to };

	return metric->formula(&evaluation, metric);
}

static const char *const unit_names[] = {
	[UNIT_BYTES] = "bytes",   [UNIT_NS] = "ns",
	[UNIT_RATIO] = "ratio",   [UNIT_FRACTION] = "fraction",
	[UNIT_COUNT] = "count",   [UNIT_PER_S] = "1/s",
	[UNIT_DAYS] = "days",     [UNIT_BYTES_PER_S] = "bytes/s",
	[UNIT_NUMBER] = "number",
};

const struct schema metric_unit_schema = SCHEMA_ENUM(unit_names);

const char *metric_unit_name(const struct metric *metric)
{
	return unit_names[metric->unit];
}

struct label metric_label(const struct metric *metric, double value)
{
	struct label label;

	switch (metric->unit) {
	case UNIT_BYTES:
		return units_bytes(value);
	case UNIT_BYTES_PER_S:
		snprintf(label.text, sizeof(label.text), "%.30s%s", units_bytes(value).text,
		         isnan(value) ? "" : "/s");
		return label;
	case UNIT_NS:
		return units_duration(value);
	case UNIT_FRACTION:
		return units_percent(value);
	case UNIT_COUNT:
		return units_count(value);
	case UNIT_PER_S:
	case UNIT_NUMBER:
		if (!metric->is_app)
			return units_count(value);
		/* Its title is only a name, which need not say that it is a rate. */
		snprintf(label.text, sizeof(label.text), "%.30s%s",
		         (value < 1000 ? units_number : units_count)(value).text,
		         metric->unit == UNIT_PER_S && !isnan(value) ? "/s" : "");
		return label;
	case UNIT_DAYS:
		if (isnan(value))
			break;
		snprintf(label.text, sizeof(label.text), "%.30s %s",
		         units_number(value < 730 ? value : value / 365.25).text,
		         value < 730 ? "days" : "years");
		return label;
	case UNIT_RATIO:
		break;
	}
	return units_number(value);
}

char *metric_range_text(const struct metric *metric, double low, double high)
{
	struct label from = metric_label(metric, low), to = metric_label(metric, high);

	return text_equal(from.text, to.text) ? xstrdup(from.text)
	                                      : xasprintf("%s to %s", from.text, to.text);
}
