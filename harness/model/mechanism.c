#include "model/mechanism.h"

bool mechanism_is_on(const struct mechanism *mechanism, enum placement placement,
                     const json_t *controllers)
{
	if (mechanism->placement)
		return mechanism->placement == placement;
	return json_object_get(controllers, mechanism->name);
}

static bool was_on(const struct mechanism *mechanism, const struct mechanism_evidence *evidence)
{
	return mechanism_is_on(mechanism, evidence->placement, evidence->controllers);
}

struct recorded_options {
	const struct schema *schema;
	void *values;
};

static struct recorded_options read_options(const struct mechanism *mechanism,
                                            const struct mechanism_evidence *evidence)
{
	struct recorded_options options = { mechanism->schema,
		                            xcalloc(1, mechanism->options_size) };

	if (options.schema)
		schema_read(options.schema, json_object_get(evidence->controllers, mechanism->name),
		            options.values);
	return options;
}

static void free_options(struct recorded_options *options)
{
	if (options->schema)
		schema_free(options->schema, options->values);
	free(options->values);
}

unsigned int mechanisms_traits(const struct mechanism_evidence *evidence)
{
	unsigned int traits = 0;

	for_each_mechanism(mechanism) {
		CLEANUP(free_options) struct recorded_options options = { 0 };

		if (!was_on(mechanism, evidence))
			continue;
		options = read_options(mechanism, evidence);
		traits |= mechanism_traits(mechanism, options.values);
	}
	return traits;
}

enum activity mechanisms_activity(const struct mechanism_evidence *evidence)
{
	enum activity activity = ACTIVITY_UNKNOWN;

	for_each_mechanism(mechanism) {
		CLEANUP(free_options) struct recorded_options options = { 0 };

		if (!mechanism->acted || !was_on(mechanism, evidence))
			continue;
		options = read_options(mechanism, evidence);
		if (!mechanism->acted(options.values, evidence))
			return ACTIVITY_IDLE;
		activity = ACTIVITY_ACTED;
	}
	return activity;
}

char *mechanisms_why_misplaced(const struct mechanism_evidence *evidence,
                               const struct mechanism_residency *seen)
{
	char *reason = NULL;

	for_each_mechanism(mechanism)
		if (!reason && mechanism->why_misplaced && was_on(mechanism, evidence))
			reason = mechanism->why_misplaced(evidence, seen);
	return reason;
}

const char *mechanisms_why_unsettled(const struct mechanism_evidence *evidence)
{
	const char *reason = NULL;

	for_each_mechanism(mechanism)
		if (!reason && mechanism->why_unsettled && was_on(mechanism, evidence))
			reason = mechanism->why_unsettled(evidence);
	return reason;
}
