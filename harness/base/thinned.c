#include "base/thinned.h"

bool thinned_wants_next(struct thinned *thinned)
{
	struct words *lines = &thinned->lines;

	if (thinned->offered++ % (UINT64_C(1) << thinned->thinnings))
		return false;
	if (lines->count == THINNED_MAX) {
		lines->count /= 2;
		thinned->thinnings++;
		for (size_t i = 0; i < lines->count; i++) {
			free(lines->items[2 * i + 1]);
			lines->items[i] = lines->items[2 * i];
		}
	}
	return true;
}

void thinned_free(struct thinned *thinned)
{
	words_free(&thinned->lines);
	*thinned = (struct thinned){ 0 };
}
