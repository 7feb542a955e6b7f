#include "run/guard.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/units.h"
#include "run/plan/estimate.h"
#include "sys/process/process.h"
#include "sys/process/spawn.h"

static int check_signal(struct guard *guard, struct error *err)
{
	return signals_caught() && !guard->outlasts_signal
	               ? fail_host(err, "interrupted by SIG%s", sigabbrev_np(signals_caught()))
	               : 0;
}

uint64_t guard_written_bytes(struct guard *guard)
{
	return guard->written_before_bytes + write_meter_read(&guard->meter);
}

static int check_budget(struct guard *guard, struct error *err)
{
	uint64_t budget = guard->plan->profile->run.write_budget_bytes;

	if (guard_written_bytes(guard) <= budget)
		return 0;
	(void)fail_host(err, "the write budget of %s is used up", units_bytes((double)budget).text);
	return with_remedy(err, "raise run.write_budget, or run fewer or shorter trials");
}

static int check_deadline(struct guard *guard, struct error *err)
{
	if (clock_now_ns() - guard->start_ns <= guard->limit_ns)
		return 0;
	(void)fail_host(err, "the deadline of %s has passed",
	                units_span((double)guard->limit_ns).text);
	return with_remedy(err, "raise run.deadline, or continue with --resume");
}

static int check_room(struct guard *guard, struct error *err)
{
	double least = (double)guard->plan->profile->run.min_free_bytes;

	for (size_t i = 0; i < guard->folders.count; i++) {
		double room = file_room_bytes(guard->folders.items[i]);

		if (room < least) {
			(void)fail_host(err,
			                "the disk is nearly full: %s has %s of free space left",
			                guard->folders.items[i], units_bytes(room).text);
			return with_remedy(err, "free some space, or lower run.min_free");
		}
	}
	return 0;
}

static int check_balloons_alive(struct guard *guard, struct error *err)
{
	for (size_t i = 0; i < guard->hold->count; i++)
		TRY(balloon_check_alive(&guard->hold->balloons[i], err));
	return 0;
}

static int check_balloons_placed(struct guard *guard, struct error *err)
{
	for (size_t i = 0; i < guard->hold->count; i++)
		TRY(balloon_check_placed(&guard->hold->balloons[i], err));
	return 0;
}

static int check_drive_errors(struct guard *guard, struct error *err)
{
	return drive_health_check_errors(&guard->health, err);
}

static int check_drive_answers(struct guard *guard, struct error *err)
{
	return drive_health_refresh(&guard->health, err);
}

static int check_drive_heat(struct guard *guard, struct error *err)
{
	return drive_health_check_heat(&guard->health, err);
}

static int check_drive_warnings(struct guard *guard, struct error *err)
{
	return drive_health_check_warnings(&guard->health, err);
}

void guard_watch(struct guard *guard, const struct worker_process *worker, const char *phase)
{
	guard->watchdog = (struct watchdog){ worker, phase, .alive_ns = clock_now_ns() };
}

static int check_watchdog(struct guard *guard, struct error *err)
{
	struct watchdog *dog = &guard->watchdog;
	uint64_t limit_ns = guard->plan->profile->run.watchdog_ns, now_ns = clock_now_ns(), count;
	struct process process = { .major_faults = dog->major_faults };

	if (!dog->worker)
		return 0;
	count = dog->worker->progress->steps + dog->worker->progress->swept_bytes +
	        dog->worker->progress->pulses;
	/* Asking the kernel costs more, so that waits until the worker's own counts stop. */
	if (count == dog->count && now_ns - dog->alive_ns > limit_ns / 4)
		process_read("", dog->worker->pid, &process);
	if (count != dog->count || process.major_faults != dog->major_faults)
		*dog = (struct watchdog){ dog->worker, dog->phase, count, process.major_faults,
			                  now_ns };
	if (now_ns - dog->alive_ns <= limit_ns)
		return 0;
	(void)fail_host(err,
	                "the watchdog found the worker stuck in its %s phase: no progress for %s",
	                dog->phase, units_span((double)limit_ns).text);
	return with_remedy(err,
	                   "check dmesg; if one step really takes that long, raise run.watchdog");
}

/* Causes come before what they may lead to. */
static const struct {
	enum stop_cause cause;
	int (*check)(struct guard *guard, struct error *err);
	uint64_t period_ns;
	bool spoils_trial;
} guards[] = {
	{ STOP_SIGNAL, check_signal },
	{ STOP_DRIVE_ERRORS, check_drive_errors, 0, true },
	/* Some drives stall their I/O to answer. */
	{ STOP_DRIVE_ERRORS, check_drive_answers, 5 * NS_PER_S, true },
	{ STOP_DRIVE_TEMPERATURE, check_drive_heat },
	{ STOP_DRIVE_WARNING, check_drive_warnings },
	{ STOP_BALLOON, check_balloons_alive, 0, true },
	{ STOP_BALLOON, check_balloons_placed, 2 * NS_PER_S, true },
	{ STOP_WRITE_BUDGET, check_budget },
	{ STOP_DISK_SPACE, check_room, NS_PER_S },
	{ STOP_DEADLINE, check_deadline },
	{ STOP_WATCHDOG, check_watchdog },
};

_Static_assert(ARRAY_SIZE(guards) <= GUARDS_MAX, "each guard needs a place in due_ns");

static int run_guards(struct guard *guard, bool evidence_only, struct error *err)
{
	uint64_t now_ns = clock_now_ns();

	for (size_t i = 0; i < ARRAY_SIZE(guards) && !guard->tripped; i++) {
		if (evidence_only ? !guards[i].spoils_trial : now_ns < guard->due_ns[i])
			continue;
		guard->due_ns[i] = now_ns + guards[i].period_ns;
		if (guards[i].check(guard, &guard->why) < 0)
			guard->tripped = guards[i].cause;
	}
	if (!guard->tripped)
		return 0;
	*err = guard->why;
	return error_code(err);
}

int guard_check(struct guard *guard, struct error *err)
{
	return run_guards(guard, false, err);
}

int guard_check_evidence(struct guard *guard, struct error *err)
{
	return run_guards(guard, true, err);
}

void guard_make_due(struct guard *guard, enum stop_cause cause)
{
	for (size_t i = 0; i < ARRAY_SIZE(guards); i++)
		if (guards[i].cause == cause)
			guard->due_ns[i] = 0;
}

void guard_start(struct guard *guard, const struct storage *storage, struct notices *notices)
{
	guard->start_ns = clock_now_ns();
	guard->limit_ns = estimate_deadline_ns(guard->plan);
	write_meter_start(&guard->meter, "");
	if (storage)
		drive_health_open(&guard->health, "", storage,
		                  &guard->plan->profile->cells[0].tiers, notices);
}

char *guard_reason(struct guard *guard)
{
	const struct error *why = &guard->why;
	double over_bytes;

	if (guard->tripped != STOP_WRITE_BUDGET)
		return guard->tripped ? error_line(why) : NULL;
	/* What was on its way to the drives at the stop has reached them by now. */
	over_bytes =
		(double)(guard_written_bytes(guard) - guard->plan->profile->run.write_budget_bytes);
	return xasprintf("%s, and was exceeded by %s; %s", why->what, units_bytes(over_bytes).text,
	                 why->remedy);
}

void guard_free(struct guard *guard)
{
	write_meter_free(&guard->meter);
	drive_health_close(&guard->health);
	words_free(&guard->folders);
}
