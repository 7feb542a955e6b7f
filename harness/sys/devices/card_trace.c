#include "sys/devices/card_trace.h"

#include <fcntl.h>
#include <poll.h>
#include <tracefs.h>

#include "sys/devices/cxl.h"
#include "sys/journal.h"
#include "sys/kfile.h"

#define TRACEFS "/sys/kernel/tracing"
#define EVENT_LOGS 4 /* the driver handles an interrupt for each */
/* For each CPU. A poison list of 2,000 ranges, which comes all at once, fits. */
#define BUFFER_KIB "256"

/* Of the fields of those names. */
#define DESCRIPTOR_UNCORRECTABLE 0x1U
#define POISON_FLAGS_INCOMPLETE 0x6U
#define POISON_TRACE_TYPE_CLEAR 2

struct card_trace {
	char *folder;
	struct tracefs_instance *instance;
	struct tep_handle *formats;
	int pipe; /* never read, only polled; while it is open, nobody can remove the instance */

	card_event_handler *handle;
	void *context;
};

static const struct {
	const char *name;
	enum card_event_kind kind;
	enum card_severity severity; /* of one that comes from no log */
} traced[] = {
	{ "cxl_general_media", CARD_EVENT_MEDIA },
	{ "cxl_dram", CARD_EVENT_DRAM },
	{ "cxl_memory_module", CARD_EVENT_MODULE },
	{ "cxl_overflow", CARD_EVENT_OVERFLOW },
	{ "cxl_poison", CARD_EVENT_POISON },
	{ "cxl_aer_correctable_error", CARD_EVENT_PROTOCOL, SEVERITY_WARNING },
	{ "cxl_aer_uncorrectable_error", CARD_EVENT_PROTOCOL, SEVERITY_FAILURE },
};

static int configure(const struct card_trace *trace, struct error *err)
{
	static const char *const settings[][2] = {
		{ "buffer_size_kb", BUFFER_KIB },
		{ "buffer_percent", "0" }, /* poll() is to wake for a single event */
		{ "trace_clock", "mono" },
		{ "events/cxl/enable", "1" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (tracefs_instance_file_write(trace->instance, settings[i][0], settings[i][1]) <
		    0)
			return fail_errno(err, "cannot write %s/%s", trace->folder, settings[i][0]);
	return 0;
}

static int start(struct card_trace *trace, struct journal *journal, struct error *err)
{
	static const char *const systems[] = { "cxl", NULL };

	/* Asked first, because libtracefs would mount it, and leave it mounted. */
	if (!kfile_exists("", TRACEFS "/instances")) {
		(void)fail_host(err, "tracefs is not mounted");
		return with_remedy(err, "run: mount -t tracefs tracefs " TRACEFS);
	}
	if (!kfile_exists("", TRACEFS "/events/cxl/cxl_general_media")) {
		(void)fail_host(err, "this kernel does not trace a card's events");
		return with_remedy(err, "use Linux 6.4 or later");
	}
	TRY(journal_record(journal, CHANGE_FOLDER, trace->folder, "", err));
	trace->instance = tracefs_instance_create(text_last_part(trace->folder));
	if (!trace->instance)
		return fail_errno(err, "cannot create %s", trace->folder);
	TRY(configure(trace, err));
	trace->formats = tracefs_local_events_system(TRACEFS, systems);
	trace->pipe = tracefs_instance_file_open(trace->instance, "trace_pipe",
	                                         O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	return trace->formats && trace->pipe >= 0
	               ? 0
	               : fail_errno(err, "cannot read %s", trace->folder);
}

int card_trace_open(struct card_trace **trace, struct journal *journal, struct error *err)
{
	struct card_trace *fresh = xcalloc(1, sizeof(*fresh));

	*fresh = (struct card_trace){ xasprintf(TRACEFS "/instances/tierbench-%d", getpid()),
		                      .pipe = -1 };
	if (start(fresh, journal, err) < 0) {
		card_trace_close(fresh);
		return error_code(err);
	}
	*trace = fresh;
	return 0;
}

void card_trace_close(struct card_trace *trace)
{
	if (!trace)
		return;
	close_fd(&trace->pipe);
	tep_free(trace->formats);
	tracefs_instance_free(trace->instance);
	free(trace->folder);
	free(trace);
}

bool card_trace_has_events(const struct card_trace *trace)
{
	return poll(&(struct pollfd){ trace->pipe, POLLIN, 0 }, 1, 0) > 0;
}

struct raw_event {
	struct tep_event *format;
	struct tep_record *record;
};

/* Not every event, or every kernel, has each field. A missing one reads as `absent`. */
static uint64_t field(const struct raw_event *raw, const char *name, uint64_t absent)
{
	unsigned long long value;

	return tep_get_field_val(NULL, raw->format, name, raw->record, &value, 0) < 0 ? absent
	                                                                              : value;
}

/* All ones is also the driver's mark for an address that is in no region. */
static double address(const struct raw_event *raw, const char *name)
{
	uint64_t value = field(raw, name, UINT64_MAX);

	return value == UINT64_MAX ? NAN : (double)value;
}

static struct card_event decode(const struct raw_event *raw)
{
	uint64_t log = field(raw, "log", UINT64_MAX);
	struct card_event event = {
		.severity = log < EVENT_LOGS ? (enum card_severity)(SEVERITY_INFORMATIONAL + log)
		                             : SEVERITY_UNKNOWN,
		.is_uncorrectable = field(raw, "descriptor", 0) & DESCRIPTOR_UNCORRECTABLE,
		.device_address = address(raw, "dpa"),
		.host_address = address(raw, "hpa"),
		.bytes = field(raw, "dpa_length", 0),
	};

	for_each(known, traced, ARRAY_SIZE(traced)) {
		if (text_equal(raw->format->name, known->name)) {
			event.kind = known->kind;
			event.severity = known->severity ?: event.severity;
		}
	}
	event.is_list_incomplete = event.kind == CARD_EVENT_POISON &&
	                           (field(raw, "flags", 0) & POISON_FLAGS_INCOMPLETE);
	event.has_health = event.kind == CARD_EVENT_MODULE;
	if (event.has_health)
		event.health = (struct card_health){
			.status = field(raw, "health_status", 0),
			.media_status = field(raw, "media_status", 0),
			.alerts = field(raw, "add_status", 0),
			.life_used_percent =
				card_life_of((uint8_t)field(raw, "life_used", UINT8_MAX)),
			.temperature_c = card_temperature_of(
				(uint16_t)field(raw, "device_temp", UINT16_MAX)),
			.corrected_errors = field(raw, "cor_vol_err_cnt", 0),
		};
	return event;
}

static int take_record(struct tep_event *format, struct tep_record *record, UNUSED int cpu,
                       void *context)
{
	const struct card_trace *trace = context;
	const struct raw_event raw = { format, record };
	const struct card_event event = decode(&raw);
	int length;
	const char *card = tep_get_field_raw(NULL, format, "memdev", record, &length, 0);

	/* An event without a card is a port's, which AER counts as well. */
	if (card && field(&raw, "trace_type", 0) != POISON_TRACE_TYPE_CLEAR)
		trace->handle(trace->context, card, &event, record->ts);
	return 0;
}

static int check_nothing_lost(const struct card_trace *trace, struct error *err)
{
	auto_words struct words files = { 0 };
	double lost = 0;

	kfile_glob(&files, "", "%s/per_cpu/cpu[0-9]*/stats", trace->folder);
	for_each(file, files.items, files.count)
		lost += fmax(kfile_field("", "\noverrun:", "%s", *file), 0) +
		        fmax(kfile_field("", "dropped events:", "%s", *file), 0);
	if (lost > 0) {
		(void)fail_host(err, "%.0f trace events were lost", lost);
		return with_remedy(
			err,
			"check dmesg or rasdaemon for the source of so many events, and run again");
	}
	if (kfile_number("", "%s/tracing_on", trace->folder) == 1 &&
	    kfile_number("", "%s/events/cxl/enable", trace->folder) == 1)
		return 0;
	(void)fail_host(err, "another program turned the trace off");
	return with_remedy(err, "run again, and leave " TRACEFS "/instances alone meanwhile");
}

int card_trace_read(struct card_trace *trace, card_event_handler *handle, void *context,
                    struct error *err)
{
	trace->handle = handle;
	trace->context = context;
	if (tracefs_iterate_raw_events(trace->formats, trace->instance, NULL, 0, take_record,
	                               trace) < 0)
		return fail_errno(err, "cannot read the events in %s", trace->folder);
	return check_nothing_lost(trace, err);
}

int card_check_logs_are_traced(const char *pci_address, struct error *err)
{
	auto_free char *folder = xasprintf(PCI_BUS "/%s", pci_address);

	if (pci_count_own_handlers("", folder) >= EVENT_LOGS)
		return 0;
	(void)fail_host(err, "the kernel receives no interrupts from the card's event logs, so the "
	                     "firmware may be handling the events itself");
	return with_remedy(err,
	                   "in the firmware's setup, give CXL memory errors to the OS (OS first)");
}

int card_trace_poison_list(const char *name, struct error *err)
{
	auto_free char *path = xasprintf(CXL_BUS "/%s/trigger_poison_list", name);

	if (kfile_exists("", "%s", path))
		return kfile_write(path, "1", err) < 0 ? with_remedy(err, "see dmesg") : 0;
	(void)fail_host(err, "the card or the kernel does not support Get Poison List");
	return with_remedy(err,
	                   "use Linux 6.4 or later with cxl_mem loaded, or ask the card's vendor");
}
