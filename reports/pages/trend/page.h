/* A trend, as a few tables or as a dashboard. */
#pragma once

#include "reports/analysis/trend/trend.h"
#include "reports/document/document.h"

/* The trend must have a night, must have been described, and must outlast the document. */
void trend_page(struct document *doc, const struct trend *trend);
