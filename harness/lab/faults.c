#include "lab/faults.h"

#define SLOW_LINK "slow-link"

/*
 * Commands of QEMU's machine protocol, QMP, which takes single quotes too. A card's fault gets the
 * card's path as its first argument. The numbers are those of CXL 3.1, 8.2.9.2.1: a descriptor of
 * 1 is "uncorrectable" and of 2 "threshold", and the low bit of a device address means "volatile".
 */
static const struct fault {
	const char *name;
	bool is_of_card;
	struct {
		const char *name, *arguments;
	} commands[2];
} faults[] = {
	/* clang-format off */
	/* The card logs an uncorrectable DRAM error, as fatal. */
	{ "dram-fatal", true,
	  { { "cxl-inject-dram-event",
	      "'log':'fatal','flags':3,'dpa':1048577,'descriptor':1,'type':0,'transaction-type':1" } } },
	/* The card warns that its corrected DRAM errors have passed a threshold. */
	{ "dram-warning", true,
	  { { "cxl-inject-dram-event",
	      "'log':'warning','flags':1,'dpa':2097153,'descriptor':2,'type':0,'transaction-type':1" } } },
	/* The card logs an uncorrectable media error, as a failure. */
	{ "media-failure", true,
	  { { "cxl-inject-general-media-event",
	      "'log':'failure','flags':2,'dpa':3145729,'descriptor':1,'type':0,'transaction-type':1" } } },
	/* The card warns that it has used 99% of its life, and is at 95 °C. */
	{ "module-warning", true,
	  { { "cxl-inject-memory-module-event",
	      "'log':'warning','flags':1,'type':2,'health-status':0,'media-status':0,"
	      "'additional-status':5,'life-used':99,'temperature':95,'dirty-shutdown-count':0,"
	      "'corrected-volatile-error-count':0,'corrected-persistent-error-count':0" } } },
	/* The card corrects an error in the CXL protocol, on its link. */
	{ "protocol-error", true, { { "cxl-inject-correctable-error", "'type':'crc-threshold'" } } },
	/* A line of the card's memory joins its poison list. */
	{ "poison", true,
	  { { "cxl-inject-poison", "'start':4194304,'length':64" } } },
	/* From the boot on, the card's link has half its speed and a quarter of its lanes. */
	{ SLOW_LINK, true },
	/* The drive fails every write. */
	{ "drive-errors", false,
	  { { "blockdev-add",
	      "'driver':'blkdebug','node-name':'ssd-failing','image':'ssd-file',"
	      "'inject-error':[{'event':'write_aio','iotype':'write','errno':5}]" },
	    { "blockdev-reopen",
	      "'options':[{'driver':'raw','node-name':'ssd-raw','file':'ssd-failing',"
	      "'cache':{'no-flush':true}}]" } } },
	/* The drive's SMART log warns that its reliability is degraded. */
	{ "drive-warning", false,
	  { { "qom-set", "'path':'/machine/peripheral/controller','property':'smart_critical_warning','value':4" } } },
	/* clang-format on */
};

static void add_asked(struct words *names, const struct lab *lab)
{
	for_each(list, lab->faults.items, lab->faults.count)
		words_split(names, *list, ',');
}

static bool is_asked(const struct lab *lab, const char *name)
{
	auto_words struct words asked = { 0 };

	add_asked(&asked, lab);
	return words_contain(&asked, name);
}

int faults_check(const struct lab *lab, bool *needs_card, struct error *err)
{
	auto_words struct words asked = { 0 };
	auto_words struct words known = { 0 };

	for_each(fault, faults, ARRAY_SIZE(faults)) {
		words_add(&known, "%s", fault->name);
		*needs_card |= fault->is_of_card && is_asked(lab, fault->name);
	}
	add_asked(&asked, lab);
	for_each(name, asked.items, asked.count) {
		if (!words_contain(&known, *name)) {
			fail_unknown(err, "fault", *name, &known);
			return with_place(err, "--lab-inject");
		}
	}
	return 0;
}

bool faults_slow_the_link(const struct lab *lab)
{
	return is_asked(lab, SLOW_LINK);
}

void faults_add_commands(struct words *commands, const struct lab *lab)
{
	auto_free char *card = xasprintf("'path':'/machine/peripheral/card%u',", faults_card(lab));

	for_each(fault, faults, ARRAY_SIZE(faults))
		for_each(command, fault->commands, ARRAY_SIZE(fault->commands))
			if (command->name && is_asked(lab, fault->name))
				words_add(commands, "{'execute':'%s','arguments':{%s%s}}",
				          command->name, fault->is_of_card ? card : "",
				          command->arguments);
}

char *lab_fault_names(void)
{
	char *names = NULL;

	for_each(fault, faults, ARRAY_SIZE(faults))
		text_append(&names, ", ", "%s", fault->name);
	return names;
}
