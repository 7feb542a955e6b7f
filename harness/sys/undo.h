/* The kinds of change that the journal holds, and how each is undone. */
#pragma once

#include "base/error.h"

enum change {
	CHANGE_KNOB,       /* undone by writing a value to the path */
	CHANGE_CONTROLLER, /* by writing "-controller", unless others have come to use it */
	CHANGE_CGROUP,     /* by killing its members and removing it */
	CHANGE_LEAF,       /* a cgroup too, but its members go back to its parent */
	CHANGE_PROCESS,    /* by ending /proc/PID, if it still has this start time */
	CHANGE_SWAP,       /* by swapoff */
	CHANGE_FILE,       /* by removing it; the value is its filesystem's mount point, or "" */
	CHANGE_FOLDER,     /* one of the kernel's, such as a trace instance: by rmdir */
	CHANGE_TREE,       /* a folder, with all that is in it */
	CHANGES,
};

struct undoer {
	const char *name;
	/* Does nothing if the change was never made, or is undone already. */
	int (*undo)(const char *path, const char *value, struct error *err);
	bool outlives_reboot;
};

extern const struct undoer undoers[CHANGES];

/* By its name in the journal: one of those, or a mechanism's own. NULL if there is none. */
const struct undoer *undoer_find(const char *name);
/* The same among the mechanisms alone. It is defined beside their table. */
const struct undoer *undoer_of_mechanism(const char *name);
