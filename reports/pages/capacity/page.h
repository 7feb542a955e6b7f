/* The page of `tierbench capacity`. */
#pragma once

#include "reports/analysis/capacity/capacity.h"
#include "reports/document/document.h"

void capacity_page(struct document *doc, const struct capacity *capacity);
