#include "run/card_watch.h"

#include <inttypes.h>

#include "base/clock.h"
#include "model/record/record.h"
#include "sys/journal.h"

#define LINK_PERIOD_NS NS_PER_S
#define HEALTH_PERIOD_NS (10 * NS_PER_S)
/* Seldom, as rasdaemon logs each poisoned range again whenever anyone asks for the list. */
#define POISON_PERIOD_NS (60 * NS_PER_S)
#define SAVE_PERIOD_NS (10 * NS_PER_S)
/* Of each kind and severity, for each card. A dying card can log without end. */
#define ENTRIES_MAX 64

struct address_range {
	double start, end;
};

struct watched_card {
	struct address_range *poisoned; /* all that has been seen, also beyond ENTRIES_MAX */
	size_t poisoned_count;
	bool has_health;
	struct card_health last_health;
	double hottest_c, coldest_c;
};

/* The first gap is the one to explain. */
static void note_gap(struct card_log *log, enum card_source source, const struct error *why)
{
	if (!log->coverage[source].gap)
		log->coverage[source].gap = error_line(why);
}

static void note_trace_gap(struct card_watch *watch, const struct error *why)
{
	for_each(log, watch->session->cards, watch->session->card_count) {
		note_gap(log, CARD_EVENT_LOGS, why);
		note_gap(log, CARD_POISON_LIST, why);
	}
}

static struct occasion occasion_at(const struct card_watch *watch, uint64_t time_ns)
{
	uint64_t ago_ns = clock_now_ns() - MIN(time_ns, clock_now_ns());

	return (struct occasion){ record_time_text(clock_read_ns(CLOCK_REALTIME) - ago_ns),
		                  text_copy(watch->trial), !watch->has_begun };
}

/* Whether a flood of the one may stand for the other. A graver event never hides behind a flood. */
static bool are_alike(const struct card_event *a, const struct card_event *b)
{
	return a->kind == b->kind && a->severity == b->severity &&
	       a->is_uncorrectable == b->is_uncorrectable && a->health.status == b->health.status &&
	       a->health.media_status == b->health.media_status &&
	       a->health.alerts == b->health.alerts;
}

static void add_entry(struct card_watch *watch, struct card_log *log,
                      const struct card_event *event, uint64_t time_ns)
{
	*APPEND(log->entries, log->entry_count) =
		(struct card_entry){ *event, occasion_at(watch, time_ns) };
}

static void add_or_count_entry(struct card_watch *watch, struct card_log *log,
                               const struct card_event *event, uint64_t time_ns)
{
	struct card_entry *last_alike = NULL;
	size_t alike = 0;

	for_each(entry, log->entries, log->entry_count) {
		if (are_alike(&entry->event, event) &&
		    entry->seen.is_before_run == !watch->has_begun) {
			last_alike = entry;
			alike++;
		}
	}
	if (last_alike && alike >= ENTRIES_MAX) {
		last_alike->more++;
		return;
	}
	add_entry(watch, log, event, time_ns);
	watch->has_news = true;
}

/* Each list repeats what the last one had, and the card may have joined ranges that touch. */
static bool note_poison(struct watched_card *card, const struct card_event *event)
{
	const struct address_range range = { event->device_address,
		                             event->device_address + (double)MAX(event->bytes, 1) };
	double known_until = range.start;

	for (bool has_advanced = true; has_advanced && known_until < range.end;) {
		has_advanced = false;
		for_each(known, card->poisoned, card->poisoned_count) {
			if (known->start <= known_until && known_until < known->end) {
				known_until = known->end;
				has_advanced = true;
			}
		}
	}
	if (known_until < range.end)
		*APPEND(card->poisoned, card->poisoned_count) = range;
	return known_until < range.end;
}

static void take_event(void *context, const char *name, const struct card_event *event,
                       uint64_t time_ns)
{
	struct card_watch *watch = context;
	struct error why;

	for (size_t i = 0; i < watch->session->card_count; i++) {
		struct card_log *log = &watch->session->cards[i];

		if (!text_equal(log->name, name))
			continue;
		if (event->is_list_incomplete) {
			(void)fail_host(&why, "the card says that its poison list is incomplete");
			(void)with_remedy(
				&why,
				"scan the card's media with the vendor's tool, and run again");
			note_gap(log, CARD_POISON_LIST, &why);
		}
		if (event->kind != CARD_EVENT_POISON || note_poison(&watch->cards[i], event))
			add_or_count_entry(watch, log, event, time_ns);
	}
}

static void read_events(struct card_watch *watch)
{
	struct error why;

	if (watch->trace && card_trace_read(watch->trace, take_event, watch, &why) < 0)
		note_trace_gap(watch, &why);
}

/* One card at a time, so that the trace need not hold all their lists. */
static void read_poison(struct card_watch *watch)
{
	struct error why;

	for_each(log, watch->session->cards, watch->session->card_count) {
		if (log->coverage[CARD_POISON_LIST].watched_by &&
		    card_trace_poison_list(log->name, &why) < 0)
			note_gap(log, CARD_POISON_LIST, &why);
		read_events(watch);
	}
	watch->poison_due_ns = clock_now_ns() + POISON_PERIOD_NS;
}

/* A soak asks thousands of times, so an answer is kept only if it says something new. */
static void keep_health(struct card_watch *watch, struct card_log *log, struct watched_card *card,
                        const struct card_event *answer)
{
	const struct card_health *now = &answer->health, *last = &card->last_health;
	bool is_extreme = now->temperature_c > card->hottest_c ||
	                  now->temperature_c < card->coldest_c ||
	                  now->life_used_percent > last->life_used_percent;

	if (!card->has_health || is_extreme)
		add_entry(watch, log, answer, clock_now_ns());
	else if (now->corrected_errors != last->corrected_errors ||
	         !are_alike(answer, &(struct card_event){ CARD_EVENT_HEALTH, .health = *last }))
		add_or_count_entry(watch, log, answer, clock_now_ns());
	card->has_health = true;
	card->last_health = *now;
	card->hottest_c = fmax(card->hottest_c, now->temperature_c);
	card->coldest_c = fmin(card->coldest_c, now->temperature_c);
}

static void read_health(struct card_watch *watch)
{
	for (size_t i = 0; i < watch->session->card_count; i++) {
		struct card_event answer = { CARD_EVENT_HEALTH, .device_address = NAN,
			                     .host_address = NAN, .has_health = true };
		struct card_log *log = &watch->session->cards[i];
		struct error why;

		if (!log->coverage[CARD_HEALTH].watched_by)
			continue;
		if (card_read_health(log->name, &answer.health, &why) < 0)
			note_gap(log, CARD_HEALTH, &why);
		else
			keep_health(watch, log, &watch->cards[i], &answer);
	}
	watch->health_due_ns = clock_now_ns() + HEALTH_PERIOD_NS;
}

/* A link that is down reads as 0. */
static void read_links(struct card_watch *watch)
{
	const struct health_reading *before = &watch->session->before;

	for_each(counter, before->counters, before->count) {
		struct link link;
		double now;

		if (!counter->link_folder || isnan(counter->value))
			continue;
		link = pci_negotiated_link("", counter->link_folder);
		now = fmax(counter->is_width ? link.lanes : link.gt_per_s, 0);
		if (now >= (counter->dip ? counter->dip->value : counter->value))
			continue;
		if (counter->dip)
			schema_free(&link_dip_schema, counter->dip);
		counter->dip = counter->dip ?: xcalloc(1, sizeof(*counter->dip));
		*counter->dip = (struct link_dip){ now, occasion_at(watch, clock_now_ns()) };
		watch->has_news = true;
	}
	watch->links_due_ns = clock_now_ns() + LINK_PERIOD_NS;
}

/* A card's fault may take the machine down next, so news does not wait for the run's end. */
static void save_news(struct card_watch *watch)
{
	struct error left_to_the_last_save;

	if (!watch->has_news || clock_now_ns() < watch->save_due_ns)
		return;
	record_save_manifest(watch->folder, watch->manifest, &left_to_the_last_save);
	watch->has_news = false;
	watch->save_due_ns = watch->has_begun ? clock_now_ns() + SAVE_PERIOD_NS : 0;
}

static void read_all(struct card_watch *watch)
{
	read_links(watch);
	read_health(watch);
	read_poison(watch);
	save_news(watch);
}

bool card_watch_is_possible(const struct plan *plan)
{
	return plan->machine->topology.cxl.count && plan->machine->privileged && !plan->observes &&
	       plan->profile->run.collectors == COLLECT_ALL;
}

static void cover(struct card_log *log, enum card_source source, const char *watched_by, int result,
                  const struct error *why)
{
	if (result < 0)
		note_gap(log, source, why);
	else
		log->coverage[source].watched_by = xstrdup(watched_by);
}

/* The card's own alerts stand in for thresholds that it does not give. */
static void open_mailbox(struct card_log *log)
{
	struct card_thresholds thresholds;
	struct card_health health;
	struct error why;

	cover(log, CARD_HEALTH, "its mailbox (Get Health Info), every 10 s and after each trial",
	      card_read_health(log->name, &health, &why), &why);
	if (card_read_thresholds(log->name, &thresholds, &why) == 0)
		log->thresholds = schema_clone(&card_thresholds_schema, &thresholds);
}

static void open_card(const struct card_watch *watch, struct card_log *log)
{
	struct error why;

	open_mailbox(log);
	if (!watch->trace)
		return;
	cover(log, CARD_EVENT_LOGS, "the kernel's CXL driver, through tracefs, throughout",
	      card_check_logs_are_traced(log->pci_address ?: "", &why), &why);
	cover(log, CARD_POISON_LIST,
	      "its mailbox (Get Poison List), every minute and after each trial",
	      card_trace_poison_list(log->name, &why), &why);
}

static int check_reachable(const struct plan *plan, const struct cxl_device *device,
                           struct error *err)
{
	if (device->unbound) {
		(void)fail_host(err, "no CXL driver is bound to the card");
		return with_remedy(
			err, "load the modules cxl_pci, cxl_acpi and cxl_mem, and check dmesg");
	}
	if (card_watch_is_possible(plan))
		return 0;
	(void)fail_host(err, "querying the card needs root");
	return with_remedy(err, "use 'sudo tierbench run', with run.collectors=all");
}

static void open_trace(struct card_watch *watch, struct journal *journal)
{
	struct error why;

	if (!journal->path && journal_open(journal, &why) < 0) {
		journal_close(journal);
		note_trace_gap(watch, &why);
	} else if (card_trace_open(&watch->trace, journal, &why) < 0) {
		note_trace_gap(watch, &why);
	}
}

void card_watch_start(struct card_watch *watch, const struct plan *plan, struct journal *journal,
                      const char *folder, struct manifest *manifest)
{
	const struct cxl_inventory *cxl = &plan->machine->topology.cxl;
	struct health_session *session = &manifest->health[manifest->health_count - 1];
	struct error why;

	if (!cxl->count)
		return;
	*watch = (struct card_watch){ folder, manifest, session, .has_news = true,
		                      .cards = xcalloc(cxl->count, sizeof(*watch->cards)) };
	for (size_t i = 0; i < cxl->count; i++) {
		const struct cxl_device *device = &cxl->devices[i];
		struct card_log *log = APPEND(session->cards, session->card_count);

		*log = (struct card_log){ xstrdup(device->name), text_copy(device->pci_address),
			                  text_copy(device->serial) };
		watch->cards[i].hottest_c = watch->cards[i].coldest_c = NAN;
		for (enum card_source source = 0; source < CARD_SOURCES; source++)
			if (check_reachable(plan, device, &why) < 0)
				note_gap(log, source, &why);
	}
	if (card_watch_is_possible(plan))
		open_trace(watch, journal);
	for (size_t i = 0; i < cxl->count; i++)
		if (check_reachable(plan, &cxl->devices[i], &why) == 0)
			open_card(watch, &session->cards[i]);
	read_all(watch);
	watch->has_begun = true;
}

void card_watch_tick(struct card_watch *watch)
{
	uint64_t now_ns = clock_now_ns();

	if (!watch->session)
		return;
	if (watch->trace && card_trace_has_events(watch->trace))
		read_events(watch);
	if (now_ns >= watch->links_due_ns)
		read_links(watch);
	if (now_ns >= watch->health_due_ns)
		read_health(watch);
	if (now_ns >= watch->poison_due_ns)
		read_poison(watch);
	save_news(watch);
}

void card_watch_begin_trial(struct card_watch *watch, const char *cell, uint64_t number)
{
	card_watch_tick(watch);
	text_set(&watch->trial, "%s, trial %" PRIu64, cell, number + 1);
}

void card_watch_end_trial(struct card_watch *watch)
{
	if (watch->session)
		read_all(watch);
	free(TAKE(watch->trial));
}

void card_watch_stop(struct card_watch *watch)
{
	card_watch_end_trial(watch);
	card_trace_close(watch->trace);
	for (size_t i = 0; watch->session && i < watch->session->card_count; i++)
		free(watch->cards[i].poisoned);
	free(watch->cards);
	*watch = (struct card_watch){ 0 };
}
