/* The floor of a trial's measured window, from its access stream. */
#pragma once

#include "workloads/stores/store.h"

/* On all threads, for the steps that the workload has run, as if on any store of these items. */
int floor_of_window(const struct store_request *request, const struct floor_order *order,
                    struct floor_facts *facts, struct error *err);
