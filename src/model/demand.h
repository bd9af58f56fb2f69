/* What the user is looking at. Beyond its summary, a backend reads only what is demanded. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"

enum want_kind {
    WANT_SHOWN = 1,     /* the table is on screen, printed or recorded; the pattern is `*` */
    WANT_WATCHED = 2,   /* a watch's glob */
    WANT_DETAIL = 4,    /* the row whose detail is open, or which was drilled into */
    WANT_CONSENT = 8,   /* a register whose read may have side effects; its table is "register" */
    WANT_BROWSED = 16,  /* the screen lists the table; without WANT_SHOWN, only its first rows */
    WANT_ONLY = 32,     /* nobody will see a table that is not wanted; its table is "*" */
    WANT_RECORDED = 64, /* a recording would have the table, if that costs little */
    WANT_ANY = WANT_SHOWN | WANT_WATCHED | WANT_DETAIL | WANT_BROWSED | WANT_RECORDED,
};

enum {
    DEMAND_FIRST_ROWS = 128
};

struct want {
    enum want_kind kind;
    char *table;
    char *pattern;
};

struct demand {
    struct want *wants;
    size_t count;
    size_t capacity;
    struct arena texts;
};

/* `kinds` is a set of want_kind. Offer each of a row's id, name and alias as `text`.
 * This walks every want: ask when the demand changes, not at every sample. */
bool demand_matches(const struct demand *demand, unsigned kinds, const char *table,
                    const char *text);
bool demand_has(const struct demand *demand, unsigned kinds, const char *table);
/* Whether anyone may hear how each area and source is doing. If not, a backend whose own tables are
 * not wanted can leave the hardware alone. */
bool demand_wants_verdicts(const struct demand *demand);

void demand_add(struct demand *demand, enum want_kind kind, const char *table, const char *pattern);
void demand_add_all(struct demand *to, const struct demand *from);
bool demand_equal(const struct demand *a, const struct demand *b);
void demand_copy(struct demand *to, const struct demand *from);
void demand_clear(struct demand *demand);
void demand_free(struct demand *demand);
