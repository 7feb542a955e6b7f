/* What formulas read a record with. Each gives NAN for what is missing, and notes why. */
#pragma once

#include "model/metrics/metric.h"

/* Keeps the first reason, which is the root cause. */
PRINTF(2) double evaluation_missing(struct evaluation *e, const char *format, ...);
/* The same, with the record's own reason for lacking a path. */
double evaluation_absent(struct evaluation *e, const char *path);

/* Of a counter, between the two readings; and of a counter of pages, as bytes. */
double evaluation_change(struct evaluation *e, const char *path);
double evaluation_pages(struct evaluation *e, const char *path);
/* Another metric. */
double evaluation_of(struct evaluation *e, const char *name);

#define SET_METHOD(e, ...) snprintf((e)->method, sizeof((e)->method), __VA_ARGS__)
