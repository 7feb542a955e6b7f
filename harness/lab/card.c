#include "lab/card.h"

#include <inttypes.h>

#include "lab/faults.h"

#define FIRST_SERIAL 0x1a2b
#define WINDOW_MIN_BYTES (4 * GIB)

static void add_card(struct words *argv, const struct lab *lab, unsigned int card, const char *port)
{
	bool is_slow = card == faults_card(lab) && faults_slow_the_link(lab);

	OPTION(argv, "-object", "memory-backend-ram,id=card-memory%u,size=%" PRIu64, card,
	       lab->slow_bytes / lab->cards);
	OPTION(argv, "-device",
	       "cxl-type3,id=card%u,bus=%s,volatile-memdev=card-memory%u,sn=%#x,"
	       "x-speed=%d,x-width=%d",
	       card, port, card, FIRST_SERIAL + card, LAB_LINK_GT_PER_S / (is_slow ? 2 : 1),
	       LAB_LINK_LANES / (is_slow ? 4 : 1));
}

void card_arguments(struct words *argv, const struct lab *lab)
{
	OPTION(argv, "-machine", "cxl=on,cxl-fmw.0.targets.0=host-bridge,cxl-fmw.0.size=%" PRIu64,
	       MAX(lab->slow_bytes, WINDOW_MIN_BYTES));
	/* A card's memory is no RAM to QEMU, so what the drive swaps from it needs a copy. */
	OPTION(argv, "-global", "nvme.x-max-bounce-buffer-size=%" PRIu64, 64 * MIB);
	OPTION(argv, "-device", "pxb-cxl,id=host-bridge,bus=pcie.0,bus_nr=12");
	OPTION(argv, "-device", "cxl-rp,id=root-port,bus=host-bridge,port=0,chassis=0,slot=2");
	if (lab->cards == 1) {
		add_card(argv, lab, 0, "root-port");
		return;
	}
	OPTION(argv, "-device", "cxl-upstream,id=switch,bus=root-port");
	for (unsigned int card = 0; card < lab->cards; card++) {
		auto_free char *port = xasprintf("switch-port%u", card);

		OPTION(argv, "-device", "cxl-downstream,id=%s,bus=switch,port=%u,chassis=0,slot=%u",
		       port, card, 4 + card);
		add_card(argv, lab, card, port);
	}
}
