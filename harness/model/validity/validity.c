#include "model/validity/validity.h"

void validity_review(UNUSED const struct manifest *manifest, UNUSED struct trial *trial)
{
}
