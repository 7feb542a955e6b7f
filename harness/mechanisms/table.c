/* The table of mechanisms, made from their list. */
#include "model/mechanism.h"
#include "model/mechanism_list.h"
#include "sys/undo.h"

#define DECLARATION(name) extern const struct mechanism name##_mechanism;
#define ROW(name) &name##_mechanism,

MECHANISM_LIST(DECLARATION, DECLARATION)

const struct mechanism *const mechanisms[] = { MECHANISM_LIST(ROW, ROW) NULL };

const struct undoer *undoer_of_mechanism(const char *name)
{
	for_each_mechanism(mechanism)
		if (mechanism->undoer && text_equal(mechanism->undoer->name, name))
			return mechanism->undoer;
	return NULL;
}
