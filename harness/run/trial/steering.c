#include "run/trial/steering.h"

#include "base/clock.h"

void steering_open(struct steering *steering, const struct policy *policy,
                   struct mechanism_target target)
{
	*steering = (struct steering){ policy, target };
	steering->states = xcalloc(policy->mechanism_count + 1, sizeof(*steering->states));
	for (size_t i = 0; i < policy->mechanism_count; i++)
		steering->states[i] =
			xcalloc(1, MAX(policy->mechanisms[i].mechanism->state_size, 1));
}

static int call(struct steering *steering, size_t index, mechanism_action *action,
                struct error *err)
{
	uint64_t before_ns;
	int result;

	if (!action)
		return 0;
	before_ns = clock_cpu_ns();
	result = action(steering->states[index], steering->policy->mechanisms[index].options,
	                &steering->target, err);
	steering->cpu_ns += clock_cpu_ns() - before_ns;
	return result;
}

int steering_tick(struct steering *steering, struct error *err)
{
	const struct policy *policy = steering->policy;

	for (size_t i = 0; !steering->has_started && i < policy->mechanism_count; i++)
		TRY(call(steering, i, policy->mechanisms[i].mechanism->start, err));
	steering->has_started = true;
	for (size_t i = 0; i < policy->mechanism_count; i++)
		TRY(call(steering, i, policy->mechanisms[i].mechanism->tick, err));
	return 0;
}

int steering_refresh(struct steering *steering, struct error *err)
{
	const struct policy *policy = steering->policy;

	for (size_t i = 0; steering->has_started && i < policy->mechanism_count; i++)
		if (policy->mechanisms[i].mechanism->refresh)
			TRY(policy->mechanisms[i].mechanism->refresh(steering->states[i], err));
	return 0;
}

void steering_read(const struct steering *steering, json_t *reading)
{
	const struct policy *policy = steering->policy;
	json_t *control = doc_object(reading, "control");

	for_each_mechanism(mechanism)
		if (mechanism->zero_if_off)
			doc_set_count(control, mechanism->zero_if_off, 0);
	doc_set_count(control, "cpu_ns", steering->cpu_ns);
	for (size_t i = 0; i < policy->mechanism_count; i++)
		if (policy->mechanisms[i].mechanism->read)
			policy->mechanisms[i].mechanism->read(steering->states[i],
			                                      &steering->target, control);
}

void steering_stop(struct steering *steering)
{
	const struct policy *policy = steering->policy;

	for (size_t i = 0; steering->states && i < policy->mechanism_count; i++) {
		if (policy->mechanisms[i].mechanism->stop)
			policy->mechanisms[i].mechanism->stop(steering->states[i]);
		free(steering->states[i]);
	}
	free(TAKE(steering->states));
}
