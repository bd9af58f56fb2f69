/* Settings are declared beside the code that reads them. The one declaration serves the config
 * reader, --set, keys that change a setting, and hwtop.ini itself. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum setting_type {
    SETTING_TEXT,
    SETTING_BOOL,
    SETTING_INTEGER, /* unsigned, decimal or hex */
    SETTING_NUMBER,
    SETTING_DURATION,
    SETTING_CHOICE,
    SETTING_PATH,
    SETTING_LIBRARY, /* a path whose code is run; root refuses one that others can change */
};

/* Lists of these end with an empty entry. */
struct setting {
    /* "section.key". A family, "class.*.inserts", is written as [class.NAME] with any NAME. */
    const char *name;
    enum setting_type type;
    const char *fallback; /* the default, as a user would write it; NULL for none */
    const char *help;
    const char *example; /* shown in hwtop.ini where there is no default */
    const char *choices; /* "perf msr" */
    double minimum;      /* no limits when both are 0 */
    double maximum;
    bool repeatable;
    bool (*check)(const char *value, struct error *error);
};

struct setting_value {
    const struct setting *declaration;
    char *name;
    double number;
    char *text; /* booleans and choices in their canonical spelling */
};

struct settings {
    const struct setting **declarations;
    double *fallback_numbers; /* one for each, since a tick asks for a hundred */
    size_t declaration_count;
    size_t declaration_capacity;
    uint16_t *guesses; /* at a name's declaration, by the name's address: most are literals */
    struct setting_value *values; /* only those that were assigned, in order */
    size_t count;
    size_t capacity;
    struct setting_index *index;
    uint64_t version; /* rises with every change */
};

void settings_declare(struct settings *settings, const struct setting *list);
const struct setting *settings_declaration(const struct settings *settings, const char *name);
/* Checks and stores a value; a repeatable setting gains one. The error names the nearest spelling.
 * A number may carry the unit that ends its key, and a path may start with ~. */
bool settings_assign(struct settings *settings, const char *name, const char *text,
                     struct error *error);
/* Back to the default; NULL unsets all. */
void settings_unset(struct settings *settings, const char *name);
/* The same for each value that `is_kept` turns down. */
typedef bool setting_filter_fn(const struct setting_value *value, const void *context);
void settings_keep(struct settings *settings, setting_filter_fn *is_kept, const void *context);
/* For keys: flips a boolean or steps to the next choice. */
void settings_cycle(struct settings *settings, const char *name);
void settings_copy(struct settings *to, const struct settings *from);
void settings_free(struct settings *settings);

/* The value or its default; "" and 0 with neither. Asking for an undeclared name is a bug.
 * Each call searches, so keep them out of inner loops. */
const char *settings_text(const struct settings *settings, const char *name) NEVER_NULL;
bool settings_is(const struct settings *settings, const char *name, const char *text);
bool settings_bool(const struct settings *settings, const char *name);
uint64_t settings_integer(const struct settings *settings, const char *name);
/* Numbers, and durations in seconds. */
double settings_number(const struct settings *settings, const char *name);
/* The index-th value of a repeatable setting, or NULL. */
const char *settings_nth(const struct settings *settings, const char *name, size_t index);
/* The NAME of the index-th [family.NAME] section; false past the last. */
bool settings_member(const struct settings *settings, const char *family, size_t index, char *out,
                     size_t size);
bool settings_has_member(const struct settings *settings, const char *family, const char *member);
