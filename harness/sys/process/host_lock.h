/* Keeps two runs off one host, whoever starts them: each would be in the other's counters. */
#pragma once

#include "base/error.h"

/* The lock is held until `*fd` is closed or this process dies. */
int host_lock_take(int *fd, struct error *err);
