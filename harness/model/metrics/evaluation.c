#include "model/metrics/evaluation.h"

#include <string.h>

double evaluation_missing(struct evaluation *e, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!e->reason[0])
		vsnprintf(e->reason, sizeof(e->reason), format, args);
	va_end(args);
	return NAN;
}

/* A collector says why a value is absent in "why", and the sampler why a collector is. */
double evaluation_absent(struct evaluation *e, const char *path)
{
	int length = (int)strcspn(path, ".");
	auto_free char *collector = xasprintf("unavailable.%.*s", length, path);
	auto_free char *why = NULL;

	if (*doc_text(e->trial, collector))
		return evaluation_missing(e, "%s", doc_text(e->trial, collector));
	if (doc_get(e->trial, "collector_cpu_ns") && path[length] &&
	    !json_object_getn(doc_get(e->trial, "collector_cpu_ns"), path, (size_t)length) &&
	    !json_object_getn(e->end, path, (size_t)length))
		return evaluation_missing(e,
		                          "the version that made this result did not collect it");
	if (path[length]) {
		why = xasprintf("%.*s.why.%.*s", length, path, (int)strcspn(path + length + 1, "."),
		                path + length + 1);
		if (*doc_text(e->end, why))
			return evaluation_missing(e, "%s", doc_text(e->end, why));
	}
	return evaluation_missing(
		e, "this kernel does not report %s; use a newer one, or one built with it", path);
}

double evaluation_change(struct evaluation *e, const char *path)
{
	double delta = doc_number(e->end, path) - doc_number(e->begin, path);

	if (isnan(delta))
		return evaluation_absent(e, path);
	return delta >= 0 ? delta : evaluation_missing(e, "%s went backwards", path);
}

double evaluation_pages(struct evaluation *e, const char *path)
{
	return evaluation_change(e, path) * doc_number(e->manifest, "platform.page_bytes");
}

double evaluation_of(struct evaluation *e, const char *name)
{
	const struct metric *metric = metric_find(name);

	return metric->formula(e, metric);
}
