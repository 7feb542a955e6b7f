/* Keys and values as the user wrote them, each with the place where it was written. */
#pragma once

#include "base/error.h"

/* Where two settings have the same key, the higher layer wins. */
enum layer {
	LAYER_INHERITED,
	LAYER_INHERITED_LAB, /* from a [lab.*] section of the base profile */
	LAYER_FILE,
	LAYER_LAB,
	LAYER_COMMAND_LINE,
	LAYER_SWEEP,
};

/* A section's header is a setting whose key is "". */
struct setting {
	char *section, *key, *value;
	char *place; /* "file:line" or "--set ..." */
	enum layer layer;
};

struct settings {
	struct setting *items;
	size_t count;
};

/* Adds a copy. It replaces the same key of a lower or equal layer, and yields to a higher one. */
void settings_put(struct settings *settings, const struct setting *setting);
/* Copies one section of `from` into the unnamed section of `into`. */
void settings_merge(struct settings *into, const struct settings *from, const char *section);

/* Keys match in any letter case. */
const struct setting *settings_find(const struct settings *settings, const char *section,
                                    const char *key);
/* Blames the error in hand on a key of the unnamed section or, failing that, on its header. */
int settings_blame(const struct settings *settings, const char *key, struct error *err);

/* Reads INI text; `name` is the file's, for messages. A key given twice is an error. */
int settings_parse_ini(struct settings *settings, const char *name, const char *text,
                       struct error *err);
void settings_free(struct settings *settings);

#define auto_settings CLEANUP(settings_free)
