#include "model/metrics/evaluation.h"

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
	size_t length = strcspn(path, ".");
	const char *counter = path[length] ? path + length + 1 : NULL;
	const json_t *own = json_object_getn(e->end, path, length);
	const json_t *why = json_object_getn(e->trial->unavailable, path, length);

	if (json_string_length(why))
		return evaluation_missing(e, "%s", json_string_value(why));
	if (counter && !own && e->trial->collector_cpu_ns &&
	    !json_object_getn(e->trial->collector_cpu_ns, path, length))
		return evaluation_missing(e,
		                          "the version that made this result did not collect it");
	why = counter ? json_object_getn(doc_get(own, "why"), counter, strcspn(counter, "."))
	              : NULL;
	if (json_string_length(why))
		return evaluation_missing(e, "%s", json_string_value(why));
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
	return evaluation_change(e, path) * e->manifest->facts.platform.page_bytes;
}

double evaluation_tally(const struct evaluation *e, const char *path)
{
	return (double)doc_count(e->end, path) - (double)doc_count(e->begin, path);
}
