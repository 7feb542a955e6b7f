/* Quantities as people write and read them. */
#pragma once

#include "base/error.h"

/* Each parser takes the whole text, in any letter case, with or without a space before the unit. */

/* 4096, 4G, 4 GiB, 1.5T. K, M, G, T, P and KiB... are powers of 1024; kB, MB... of 1000. */
int units_parse_bytes(const char *text, uint64_t *bytes, struct error *err);
/* The same, with or without "/s" after it. */
int units_parse_byte_rate(const char *text, uint64_t *bytes_per_s, struct error *err);
/* 4000000, 4e6, 4M. k, M and G are powers of 1000. */
int units_parse_count(const char *text, uint64_t *count, struct error *err);
/* 500ms, 90s, 2m, 1.5h. A bare number is seconds. */
int units_parse_duration(const char *text, uint64_t *ns, struct error *err);
/* 0.25 or 25%. */
int units_parse_real(const char *text, double *value, struct error *err);

/* Returned by value, so that a call can stand in a printf argument: units_bytes(n).text */
struct label {
	char text[48];
};

/* Three significant digits. NAN gives "n/a". */
struct label units_number(double value);
struct label units_bytes(double bytes);
struct label units_duration(double ns);
struct label units_count(double count);
/* In hex, like 0x110000000. */
struct label units_address(double address);
struct label units_percent(double fraction);
/* The name of one of `count` bins that double in width: 1, 2, 3-4, 5-8, ... >32768. */
struct label units_reuse_bin(size_t bin, size_t count);
/* A time that people wait: 0.5 s, 40 s, 12 min, 3.5 h, 9 days. */
struct label units_span(double ns);
/* 1:05 or 2:01:05. */
struct label units_clock(double ns);
