/* Drops members from JSON text before it is parsed, which is many times slower. */
#pragma once

#include "base/util.h"

/* `parent` is the key of the object that has the member, or "". Neither key is unescaped. */
typedef bool sieve_filter(const void *context, const char *parent, const char *key);

/* Works in place. An object or array that is not wanted becomes null. Text that is cut short stays
 * so. */
void sieve_json(char *text, sieve_filter *is_wanted, const void *context);
