/* Judges what each CXL card reported: in its event logs, in its poison list, and of its health. */
#include "reports/analysis/run/run.h"

/* The fields of `alerts`: two levels, each 1 for a warning or 2 for critical, and then two bits. */
#define LIFE_LEVEL(alerts) ((alerts)&3)
#define TEMPERATURE_LEVEL(alerts) ((alerts) >> 2 & 3)
#define ALERT_ERROR_COUNTS 0x30U
/* Values of `media_status`. */
#define MEDIA_NOT_READY 1
#define MEDIA_DATA_LOST 3
#define MEDIA_DATA_LOSS_IMMINENT 9

static unsigned int ailments_by_its_word(const struct card_health *health)
{
	uint64_t media = health->media_status;
	bool is_lost = media == MEDIA_NOT_READY || media == MEDIA_DATA_LOST ||
	               media == MEDIA_DATA_LOSS_IMMINENT;
	const struct {
		bool is_so;
		enum card_ailment ailment;
	} signs[] = {
		{ health->status & CARD_NEEDS_REPLACEMENT, AILMENT_NEEDS_REPLACEMENT },
		{ health->status & CARD_NEEDS_MAINTENANCE, AILMENT_NEEDS_MAINTENANCE },
		{ health->status & (CARD_PERFORMANCE_DEGRADED | CARD_CAPACITY_DEGRADED),
		  AILMENT_DEGRADED },
		{ media, is_lost ? AILMENT_MEDIA_LOST : AILMENT_MEDIA_AT_RISK },
		{ LIFE_LEVEL(health->alerts),
		  LIFE_LEVEL(health->alerts) > 1 ? AILMENT_LIFE_CRITICAL : AILMENT_LIFE_WARNING },
		{ TEMPERATURE_LEVEL(health->alerts), TEMPERATURE_LEVEL(health->alerts) > 1
		                                             ? AILMENT_TEMPERATURE_CRITICAL
		                                             : AILMENT_TEMPERATURE_WARNING },
		{ health->alerts & ALERT_ERROR_COUNTS, AILMENT_MANY_ERRORS },
	};
	unsigned int ailments = 0;

	for_each(sign, signs, ARRAY_SIZE(signs))
		ailments |= sign->is_so ? sign->ailment : 0;
	return ailments;
}

/* Firmware may fail to raise its own alert, so the figures are held to its thresholds too. */
static unsigned int ailments_by_thresholds(const struct card_health *health,
                                           const struct card_thresholds *limits)
{
	double heat = health->temperature_c, life = health->life_used_percent;
	unsigned int ailments = 0;

	if (heat >= limits->hot_critical_c || heat <= limits->cold_critical_c)
		ailments |= AILMENT_TEMPERATURE_CRITICAL;
	else if (heat >= limits->hot_warning_c || heat <= limits->cold_warning_c)
		ailments |= AILMENT_TEMPERATURE_WARNING;
	if (life >= limits->life_critical_percent)
		ailments |= AILMENT_LIFE_CRITICAL;
	else if (life >= limits->life_warning_percent)
		ailments |= AILMENT_LIFE_WARNING;
	return ailments;
}

static unsigned int ailments_of(const struct card_log *log, const struct card_event *event)
{
	if (!event->has_health)
		return 0;
	return ailments_by_its_word(&event->health) |
	       (log->thresholds ? ailments_by_thresholds(&event->health, log->thresholds) : 0);
}

/* The card says how grave an event is by the log that it chooses. */
static enum verdict verdict_on_event(const struct card_event *event, unsigned int ailments)
{
	if (event->severity >= SEVERITY_FAILURE || (ailments & AILMENTS_THAT_FAIL))
		return VERDICT_FAIL;
	if (event->kind == CARD_EVENT_OVERFLOW && event->severity != SEVERITY_INFORMATIONAL)
		return VERDICT_NOT_JUDGED;
	return event->severity == SEVERITY_INFORMATIONAL && !event->is_uncorrectable && !ailments
	               ? VERDICT_PASS
	               : VERDICT_WARN;
}

static void add_finding(struct health_result *result, const struct card_entry *entry,
                        enum verdict verdict, unsigned int ailments)
{
	struct card_finding *finding = APPEND(result->findings, result->finding_count);

	schema_copy(&card_entry_schema, entry, &finding->entry);
	finding->judgement.verdict = verdict;
	finding->ailments = ailments;
	if (verdict != VERDICT_PASS && !entry->seen.is_before_run)
		result->new_errors = fmax(result->new_errors, 0) + 1 + (double)entry->more;
}

/* A resumed run finds again what an earlier session has listed. */
static void judge_poison(struct health_result *result, const struct card_entry *entry)
{
	for_each(known, result->findings, result->finding_count)
		if (known->entry.event.device_address == entry->event.device_address &&
		    known->entry.event.bytes == entry->event.bytes)
			return;
	add_finding(result, entry, entry->seen.is_before_run ? VERDICT_WARN : VERDICT_FAIL, 0);
}

/* An ailment is a finding once, when it is first seen. One from before the run is there still. */
static void judge_answer(struct health_result *result, const struct card_log *log,
                         const struct card_entry *entry, const struct card_health *first)
{
	const struct card_health *health = &entry->event.health;
	unsigned int ailments = ailments_of(log, &entry->event);
	struct card_vitals *vitals = result->vitals;

	if (!vitals) {
		vitals = result->vitals = xcalloc(1, sizeof(*vitals));
		*vitals = (struct card_vitals){
			NAN, NAN, NAN, schema_clone(&card_thresholds_schema, log->thresholds)
		};
	}
	vitals->coldest_c = fmin(vitals->coldest_c, health->temperature_c);
	vitals->hottest_c = fmax(vitals->hottest_c, health->temperature_c);
	vitals->life_used_percent = fmax(vitals->life_used_percent, health->life_used_percent);

	if (health->corrected_errors > first->corrected_errors)
		ailments |= AILMENT_NEW_ERRORS;
	for_each(known, result->findings, result->finding_count)
		ailments &= ~known->ailments;
	if (ailments)
		add_finding(result, entry,
		            ailments & AILMENTS_THAT_FAIL ? VERDICT_FAIL : VERDICT_WARN, ailments);
}

static void judge_entries(struct health_result *result, const struct card_log *log,
                          enum card_source source)
{
	const struct card_health *first = NULL;

	for_each(entry, log->entries, log->entry_count) {
		const struct card_event *event = &entry->event;

		if (card_source_of(event->kind) != source)
			continue;
		first = first ?: &event->health;
		if (source == CARD_POISON_LIST)
			judge_poison(result, entry);
		else if (source == CARD_HEALTH)
			judge_answer(result, log, entry, first);
		else
			add_finding(result, entry, verdict_on_event(event, ailments_of(log, event)),
			            ailments_of(log, event));
	}
}

static struct judgement judge_coverage(const struct health_session *session,
                                       const struct card_coverage *coverage)
{
	if (coverage->gap)
		return NOT_JUDGED(CAUSE_RECORDED, .recorded = coverage->gap);
	if (!coverage->watched_by)
		return NOT_JUDGED(CAUSE_NOT_WATCHED);
	return session->has_after ? PASSED : NOT_JUDGED(CAUSE_KILLED_BEFORE_READING);
}

/* By its address, as its name may change with a reboot. NULL if it was absent. */
static const struct card_log *log_of(const struct health_session *session,
                                     const struct card_log *card)
{
	for_each(log, session->cards, session->card_count)
		if (card->pci_address ? text_same(log->pci_address, card->pci_address)
		                      : text_same(log->name, card->name))
			return log;
	return NULL;
}

static void judge_source(struct summary *summary, const struct manifest *manifest,
                         const struct card_log *card, enum card_source source)
{
	static const char *const titles[] = { "Event logs", "Poison list", "Health" };
	struct health_result *result = APPEND(summary->health, summary->health_count);
	struct judgement coverage = PASSED;

	*result = (struct health_result){
		.name = xasprintf("%s of %s", titles[source], card->name ?: ""),
		.subject = xstrdup(card->name ?: ""),
		.serial = text_copy(card->serial),
		.watched_by = text_copy(card->coverage[source].watched_by),
		.kind = health_kind_of_source(source),
		.before = NAN,
		.after = NAN,
		.new_errors = card->coverage[source].watched_by ? 0 : NAN,
		.expected = NAN,
		.judgement = PASSED,
	};
	for_each(session, manifest->health, manifest->health_count) {
		const struct card_log *log = log_of(session, card);

		if (log)
			judge_entries(result, log, source);
		judgement_worsen(&coverage, log ? judge_coverage(session, &log->coverage[source])
		                                : NOT_JUDGED(CAUSE_ABSENT_ON_RESUME));
	}
	for_each(finding, result->findings, result->finding_count)
		judgement_include(&result->judgement, &finding->judgement);
	judgement_worsen(&result->judgement, coverage);
}

void judge_cards(struct summary *summary, const struct manifest *manifest)
{
	if (!manifest->health_count)
		return;
	for_each(card, manifest->health[0].cards, manifest->health[0].card_count)
		for (enum card_source source = 0; source < CARD_SOURCES; source++)
			judge_source(summary, manifest, card, source);
}
