#include "workloads/probes/buffer.h"

#include "base/pattern.h"

int probe_buffer_open(struct region *buffer, struct probe_spec *spec, struct worker *worker,
                      struct error *err)
{
	const struct workload_spec *workload = &worker->job.workload;
	const uint64_t bytes = workload->bytes;

	schema_read(&probe_spec_schema, workload->whole, spec);
	if (spec->streams) {
		TRY(isa_choose(&spec->isa, err));
		worker->facts.isa = xstrdup(isa_name(spec->isa));
	}
	TRY(region_open_placed(buffer, bytes, &worker->job, err));
#pragma omp parallel for schedule(dynamic)
	for (uint64_t at = 0; at < bytes; at += 2 * MIB) {
		pattern_fill((uint64_t *)((char *)buffer->data + at), at, MIN(2 * MIB, bytes - at));
		worker->progress->swept_bytes += MIN(2 * MIB, bytes - at);
	}
	region_describe(buffer, worker);
	if (workload->node->is_cached)
		worker_facts_flag(
			&worker->facts, "cached",
			"the probe's buffer is less than four times the size of the last-level "
			"cache, so the cache serves some of the accesses; raise workload.size");
	return 0;
}
