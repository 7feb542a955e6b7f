/* The lab's flags, and how large a guest a profile needs. */
#include "base/clock.h"
#include "base/units.h"
#include "lab/card.h"
#include "lab/faults.h"
#include "run/plan/sizes.h"

#define FAST_DEFAULT (512 * MIB)
#define SLOW_DEFAULT (256 * MIB)
#define CARD_DEFAULT (192 * MIB) /* it is slow, so the smallest card is to hold this */
#define DISK_DEFAULT (4 * GIB)
#define CPUS_DEFAULT 2
#define CPUS_MAX 64

/* The kernel lands on either node from boot to boot, and each has watermarks and a memory map. */
#define NODE_OVERHEAD (256 * MIB)
#define NODE_OVERHEAD_SHARE 0.08
#define MEMORY_BLOCK (128 * MIB)

#define AT(field) offsetof(struct lab, field)

const struct option_row lab_options[] = {
	{ "kernel", OPTION_TEXT, AT(kernel), "6.12",
	  .help = "The guest's kernel: Debian's 6.1, 6.12, 6.18 or latest, or the path of your own "
	          "bzImage, build tree, unpacked kernel or .deb" },
	{ "qemu", OPTION_TEXT, AT(qemu), "auto",
	  .help = "The QEMU to use: host (the installed one), 10 (downloaded if the installed one "
	          "is older), or a path. auto means 10 with an emulated CXL card, and host "
	          "otherwise" },
	{ "sockets", OPTION_COUNT, AT(sockets), "1",
	  .help = "The number of sockets, each with its own DRAM and slow memory", .min = 1,
	  .max = 4 },
	{ "cpus", OPTION_COUNT, AT(cpus),
	  .help = "The number of CPUs per socket. Default: the profile's thread count, and at "
	          "least 2",
	  .min = 1, .max = CPUS_MAX },
	{ "slow-tiers", OPTION_COUNT, AT(slow_tiers), "auto",
	  .help = "The number of memory tiers below DRAM. auto means 2 if the profile has a pool, "
	          "and 1 otherwise",
	  .max = 2, .allows_auto = true },
	{ "fast", OPTION_BYTES, AT(fast_bytes),
	  .help = "The size of each DRAM node. Default: large enough for the profile",
	  .min = 128 * MIB },
	{ "slow", OPTION_BYTES, AT(slow_bytes),
	  .help = "The size of each slow node. Default: large enough for the profile",
	  .min = 128 * MIB },
	{ "disk", OPTION_BYTES, AT(disk_bytes),
	  .help = "The size of the emulated NVMe drive, which is a sparse file on the host. "
	          "Default: large enough for the profile",
	  .min = 64 * MIB },
	{ "tiering", OPTION_CHOICE, AT(tiering), "auto",
	  .help = "How the guest sees its slow memory: hmat (described by firmware), kmem (a DAX "
	          "device brought online as RAM) or cxl (an emulated card). auto means hmat from "
	          "Linux 6.10, and kmem before",
	  .choices = "auto, hmat, kmem, cxl" },
	{ "cards", OPTION_COUNT, AT(cards),
	  .help = "The number of emulated CXL cards: 1, or 2 interleaved behind a switch. Implies "
	          "--lab-tiering cxl",
	  .min = 1, .max = 2 },
	{ "accel", OPTION_CHOICE, AT(accel), "auto",
	  .help = "auto uses KVM if it can. tcg forces software emulation, as does "
	          "TIERBENCH_LAB_ACCEL=tcg",
	  .choices = "auto, tcg" },
	{ "timeout", OPTION_DURATION, AT(timeout_ns), "2h",
	  .help = "The guest is stopped after this long", .min = NS_PER_S },
	{ "console", OPTION_TEXT, AT(console),
	  .help = "Save the guest's console output to this file" },
	{ 0 },
};

struct needs {
	uint64_t fast_bytes, slow_bytes, swap_bytes, file_bytes, threads;
	uint64_t slow_default_bytes; /* where the profile gives no size */
	bool has_pool;
};

static int add_needs(struct needs *needs, const struct profile *profile, const struct cell *cell,
                     uint64_t cores, struct error *err)
{
	const struct tiers_section *tiers = &cell->tiers;
	uint64_t fast = plan_tier_bytes(&tiers->of[TIER_FAST], FAST_DEFAULT);
	uint64_t slow = plan_tier_bytes(&tiers->of[TIER_SLOW], needs->slow_default_bytes), bytes;
	struct workload_context context = { profile->run.seed,
		                            cell->type->is_probe ? needs->slow_default_bytes
		                                                 : fast + slow,
		                            cores };
	const struct setting *size = settings_find(&cell->workload, "", "size");
	bool relative = size && strchr(size->value, '%');
	CLEANUP(workload_spec_free) struct workload_spec spec = { 0 };

	TRY(workload_spec_resolve(cell->type, &cell->workload, &context, &spec, err));
	plan_divide_tiers(tiers, &fast, &slow);
	if (cell->policy.is_reference)
		needs->fast_bytes = MAX(needs->fast_bytes, plan_reference_bytes(&spec));
	bytes = workload_spec_memory_bytes(&spec) ?: fast + slow;
	if (!tiers->of[TIER_FAST].size.given)
		fast = relative || !workload_spec_memory_bytes(&spec)
		               ? FAST_DEFAULT
		               : MAX(FAST_DEFAULT, bytes + bytes / 16);
	needs->fast_bytes =
		MAX(needs->fast_bytes, (tiers->of[TIER_FAST].size.share > 0 ? FAST_DEFAULT : fast) +
	                                       tiers->accelerator_bytes);
	needs->slow_bytes =
		MAX(needs->slow_bytes,
	            tiers->of[TIER_SLOW].size.share > 0 ? needs->slow_default_bytes : slow);
	needs->slow_bytes = MAX(needs->slow_bytes, tiers->of[TIER_POOL].size.bytes);
	if (cell->type->is_probe && !relative)
		needs->slow_bytes = MAX(needs->slow_bytes, spec.bytes);
	needs->has_pool |= tiers_mention(tiers, TIER_POOL);
	needs->file_bytes = MAX(
		needs->file_bytes,
		spec.file_bytes + policy_file_ratio(&cell->policy) * (relative ? 2 : 1) * bytes +
			(profile->background ? profile->background->file_bytes : 0));
	/* A share of free memory comes out larger in the guest, which has room to spare. */
	needs->swap_bytes =
		MAX(needs->swap_bytes, plan_swap_bytes(tiers, relative ? 2 * bytes : bytes));
	needs->threads = MAX(needs->threads, spec.threads);
	return 0;
}

static uint64_t node_bytes(uint64_t given, uint64_t usable)
{
	return roundup(
		given ?: (uint64_t)((double)usable * (1 + NODE_OVERHEAD_SHARE)) + NODE_OVERHEAD,
		MEMORY_BLOCK);
}

static int check_host_memory(const struct lab *lab, struct error *err)
{
	double guest = (double)lab->sockets * ((double)lab->fast_bytes +
	                                       (double)lab->slow_tiers * (double)lab->slow_bytes);
	double host = (double)sysconf(_SC_PHYS_PAGES) * (double)page_size();

	if (guest <= 0.8 * host)
		return 0;
	(void)fail_host(err, "the guest needs %s of memory, but this machine has %s",
	                units_bytes(guest).text, units_bytes(host).text);
	return with_remedy(err, "give the profile smaller sizes in [lab.tiers] and [lab.workload]");
}

/* Asking for cards, or for a card's fault, is asking for CXL. */
static int choose_cards(struct lab *lab, struct error *err)
{
	bool needs_card = lab->cards;

	TRY(faults_check(lab, &needs_card, err));
	if (needs_card && lab->tiering == LAB_TIERING_AUTO)
		lab->tiering = LAB_TIERING_CXL;
	if (lab->tiering == LAB_TIERING_CXL)
		lab->cards = lab->cards ?: 1;
	if (lab->tiering == LAB_TIERING_CXL || !needs_card)
		return 0;
	(void)fail_input(err, "--lab-cards and the injection of card faults need a CXL card");
	return with_remedy(err, "use --lab-tiering cxl");
}

/* The kernel keeps none of its own data on a card, so one needs no fixed overhead. */
static int size_cards(struct lab *lab, uint64_t usable_bytes, struct error *err)
{
	lab->slow_bytes = roundup(
		lab->slow_bytes ?: (uint64_t)((double)usable_bytes * (1 + NODE_OVERHEAD_SHARE)),
		lab->cards * LAB_CARD_UNIT_BYTES);
	lab->slow_bytes = lab->slow_bytes ?: lab->cards * LAB_CARD_UNIT_BYTES;
	if (lab->sockets == 1 && lab->slow_tiers == 1)
		return 0;
	(void)fail_input(err, "a guest with a CXL card can have only one socket and one slow tier");
	return with_remedy(err, "use --lab-tiering hmat for more sockets or slow tiers");
}

int lab_size(struct lab *lab, const struct profile *profile, struct error *err)
{
	uint64_t cores = lab->cpus ?: CPUS_DEFAULT;
	struct needs needs = { 0 };

	TRY(choose_cards(lab, err));
	needs.slow_default_bytes = lab->cards ? CARD_DEFAULT : SLOW_DEFAULT;
	if (!profile) {
		needs.fast_bytes = FAST_DEFAULT;
		needs.slow_bytes = needs.slow_default_bytes;
	}
	for (size_t i = 0; profile && i < profile->cell_count; i++)
		TRY(add_needs(&needs, profile, &profile->cells[i], cores, err));

	if (lab->slow_tiers == OPTION_AUTO)
		lab->slow_tiers = needs.has_pool ? 2 : 1;
	lab->cpus = lab->cpus ?: MIN(MAX(cores, needs.threads), CPUS_MAX / lab->sockets);
	lab->fast_bytes = node_bytes(lab->fast_bytes, needs.fast_bytes);
	if (lab->cards)
		TRY(size_cards(lab, needs.slow_bytes, err));
	else
		lab->slow_bytes = node_bytes(lab->slow_bytes, needs.slow_bytes);
	lab->disk_bytes = roundup(lab->disk_bytes
	                                  ?: needs.swap_bytes + needs.swap_bytes / 8 +
	                                             needs.file_bytes + DISK_DEFAULT,
	                          MIB);
	return check_host_memory(lab, err);
}

void lab_free(struct lab *lab)
{
	options_free(lab_options, lab);
	words_free(&lab->shares);
	words_free(&lab->faults);
	words_free(&lab->qemu_args);
	words_free(&lab->environment);
}
