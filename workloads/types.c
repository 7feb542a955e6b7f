#include "workloads/types.h"

#define TYPE(name) &name##_type,

const struct workload_type *const workload_types[] = { WORKLOAD_LIST(TYPE) NULL };
