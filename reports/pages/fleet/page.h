/* A fleet, with what needs attention first and nothing unfolded that grows with its size. */
#pragma once

#include "reports/analysis/fleet/fleet.h"
#include "reports/document/document.h"

/* The fleet must have been described, and must outlast the document. */
void fleet_page(struct document *doc, const struct fleet *fleet);
