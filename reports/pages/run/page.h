/* The page of one run. */
#pragma once

#include "model/record/record.h"
#include "model/summary/summary.h"
#include "reports/document/document.h"

/* The record is read only for the charts over time. Without them it may be NULL. */
int run_page(struct document *doc, const struct summary *summary, const struct record *record,
             struct error *err);
