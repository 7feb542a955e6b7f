/* What a qualification is about: the regions, their cards, the drive and the host. */
#include "reports/pages/run/section.h"

static void identify_region(struct document *doc, const struct region *region,
                            const struct planned_device *device)
{
	const char *caveat = "";

	if (region->is_uncertain)
		caveat = "; it is not known which of those cards provides the node";
	else if (region->card_count > 1)
		caveat = "; its cards are interleaved, so they are judged together";
	else if (!region->card_count)
		caveat = "; the system reports no CXL card for this node";
	document_text(doc, TEXT_LINE, "Under test: %s, %s, as %s memory%s.", region->name,
	              units_bytes(region->bytes).text,
	              device->attachment == DEVICE_SWITCHED ? "switched" : "direct-attached",
	              caveat);
}

static struct label link_label(const struct link *link)
{
	struct label label = { "unknown" };

	if (!isnan(link->gt_per_s) && !isnan(link->lanes))
		snprintf(label.text, sizeof(label.text), "%g GT/s x%g", link->gt_per_s,
		         link->lanes);
	return label;
}

static bool is_tested(const struct platform_card *card, const struct qualification *qualification)
{
	for_each(region, qualification->regions, qualification->region_count)
		for_each(member, region->cards, region->card_count)
			if (text_equal(member->name ?: "", card->name ?: ""))
				return true;
	return false;
}

void hardware_section(struct document *doc, const struct run_view *run)
{
	const struct summary *summary = run->summary;
	const struct qualification *qualification = summary->qualification;
	const struct platform *platform = &summary->run.platform;

	if (!qualification)
		return;
	document_section(doc, &(struct section){ "hardware", "The hardware" });
	for_each(region, qualification->regions, qualification->region_count)
		identify_region(doc, region, summary->run.device);
	for_each(card, platform->cards, platform->card_count)
		document_text(
			doc, TEXT_LINE,
			"Card %s at %s: serial %s, firmware %s, %s, link %s (the card supports %s, "
			"the slot %s).%s",
			card->name ?: "", or_unknown(card->pci_address), or_unknown(card->serial),
			or_unknown(card->firmware), units_bytes(card->ram_bytes).text,
			link_label(&card->negotiated_link).text,
			link_label(&card->capable_link).text, link_label(&card->slot_link).text,
			is_tested(card, qualification) ? ""
						       : " Its memory was not tested, so the "
							 "verdict does not cover this card.");
	for_each(drive, summary->run.tiers.drives, summary->run.tiers.drive_count)
		document_text(doc, TEXT_LINE, "Drive %s: model %s, serial %s, firmware %s.",
		              drive->name ?: "", or_unknown(drive->model),
		              or_unknown(drive->serial), or_unknown(drive->firmware));
	document_text(doc, TEXT_LINE, "Host: %.0f CPUs, %s.", platform->cpus,
	              or_unknown(platform->cpu_model));
}
