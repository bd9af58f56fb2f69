/* Typed tables: the one form in which the screen, every output and the watches see the node. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/map.h"
#include "draw/canvas.h"
#include "model/history.h"
#include "model/reading.h"
#include "model/units.h"

struct document;
struct row;
struct scene;
struct table;

enum column_style {
    COLUMN_PLAIN,     /* in the table on screen and in every output */
    COLUMN_DETAIL,    /* in every output, but on screen only in the detail pane */
    COLUMN_SCREEN,    /* only on screen: a friendlier form of other columns */
    COLUMN_SPARKLINE, /* only on screen: the history of column `of` */
    COLUMN_BAR,       /* only on screen: column `of`, a percentage */
};

struct column {
    const char *key; /* ends in its unit; fixed once released */
    const char *heading;
    enum unit unit;
    const char *help; /* what it means and how it is computed */
    enum column_style style;
    uint8_t priority;  /* when narrow, the highest number goes first; 0 never does */
    uint8_t min_width; /* text may be cut down to this; 0 keeps it whole */
    uint16_t history;  /* ticks to keep, for a sparkline or plot */
    uint8_t of;
    bool wraps;    /* the last column on screen may take more lines rather than be cut */
    bool is_total; /* a running total, which Prometheus calls a counter */
};

enum cell_type {
    CELL_MISSING,
    CELL_NUMBER,
    CELL_INTEGER,
    CELL_TEXT,
    CELL_NONE, /* does not apply to this row: blank on screen, else as missing */
};

struct cell {
    union {
        double number;
        uint64_t integer;
        const char *text; /* also the reason, when missing or none */
    };
    uint8_t type;   /* enum cell_type */
    uint8_t unit;   /* enum unit: the column's, unless the view says otherwise */
    uint8_t role;   /* enum role; ROLE_WARNING and ROLE_CRITICAL also get a `!` */
    uint8_t digits; /* hex digits to pad to */
};

struct row {
    struct table *table;
    char *id;
    /* The view may set these at each build. Texts must last until the next: see `table_keep`. */
    const char *name;   /* watches and filters match it as they do the id */
    const char *alias;  /* the same: a GPU field's number */
    const char *label;  /* shown in place of the id */
    const char *branch; /* tree lines, drawn before the id while rows are in natural order */
    enum role role;
    bool hidden; /* folded or filtered away on screen and in plain text */
    bool in_job; /* belongs to the job being followed */
    /* Set by the watches. */
    bool watched;
    bool alarmed;

    uint64_t build;
    struct history *histories; /* of the columns that keep one */
    struct cell cells[];
};

/* Where Enter leads. Either text may be empty. */
struct place {
    char table[32];
    char row[256];
    char filter[256];
};

struct table_spec {
    const char *name;
    const char *help;
    const char *id_heading;
    uint8_t id_min_width; /* as a column's `min_width` */
    bool id_hidden;       /* on screen the columns say it all */
    const struct column *columns;
    size_t column_count;
    size_t watch_column; /* what a watch graphs unless it names a key */
    bool is_long;        /* built and printed only when shown, watched or named with -t */
    const char
        *built_with;   /* a long table is also built, from what is read anyway, with this one */
    bool is_recorded;  /* a long table that a recording of a job wants all the same */
    bool starts_short; /* on screen, only its first rows are read until the user needs more */
    bool demands_ids;  /* its backends do not know its rows' names, so watches add the ids */
    bool sums_up; /* built last: after every view has judged and the watches have been updated */

    /* Adds the rows, in their natural order. It may run again within one tick. */
    void (*build)(struct table *table, const struct scene *scene);

    /* Optional from here on. */
    /* Adds to the detail pane, below the row's own cells. */
    void (*detail)(struct document *document, const struct scene *scene, const struct row *row);
    /* Makes Enter go elsewhere; the detail stays on its own key. The row stays in demand. */
    bool (*jump)(const struct row *row, struct place *place);
    /* The register that `w` writes; a name ending in `/` is a start for the user to finish. */
    bool (*register_of)(const struct row *row, char *out, size_t size);
    /* Rewrites a watch's pattern or a filter in the spelling of the rows' ids. */
    void (*respell)(char *pattern, size_t size);
    /* For filters, where they must be respelled differently from watches. */
    void (*respell_filter)(char *pattern, size_t size);
    /* A column to graph for this row in place of `watch_column`. */
    size_t (*watch_column_of)(const struct row *row);
    /* For a state of plain data, which the table then makes, zeroed, and frees and copies. */
    size_t state_size;
    /* Frees `table->state`. */
    void (*free_state)(void *state);
    /* For a paused screen, where one build cannot restore the state. It holds no entity or row. */
    void *(*copy_state)(const void *state);
};

#define TABLE_COLUMNS(array) .columns = (array), .column_count = COUNT_OF(array)

struct table {
    const struct table_spec *spec;
    struct row **rows;
    size_t count;
    /* The view's: what it remembers between builds. */
    void *state;
    /* The view's, set at each build: words above the table, or why it has no rows. */
    const char *caption;
    const char *why_empty;
    double sparkline_top;  /* where rows are to be compared; 0 gives each a scale of its own */
    size_t unlisted_count; /* rows that it leaves out until there is demand for them */

    uint64_t build;      /* counts them */
    uint64_t membership; /* changes when rows come or go */
    struct table_store *store;
};

/* Building. A new row's cells are all missing; the same id gives the same row at every tick. */
struct row *table_row(struct table *table, const char *id) NEVER_NULL;
/* A copy that lasts until the next build, without allocating in a steady tick. */
const char *table_keep(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3) NEVER_NULL;
const char *table_copy(struct table *table, const char *text) NEVER_NULL;

/* `column` is an index into the table's columns. Reasons must last; texts are copied. */
void row_set(struct row *row, size_t column, struct reading reading);
void row_set_word(struct row *row, size_t column, struct word word);
void row_set_integer(struct row *row, size_t column, uint64_t value);
void row_set_hex(struct row *row, size_t column, struct word word, unsigned digits);
void row_set_text(struct row *row, size_t column, const char *text);
/* For a text that lasts, which saves a table of thousands of rows the copies. */
void row_set_lasting_text(struct row *row, size_t column, const char *text);
void row_printf(struct row *row, size_t column, const char *format, ...) PRINTF_LIKE(3, 4);
/* An entity's text metric, or its reason for missing. */
void row_set_entity_text(struct row *row, size_t column, const struct entity *entity,
                         const char *key);
void row_set_missing(struct row *row, size_t column, const char *reason);
void row_set_none(struct row *row, size_t column, const char *reason);
/* These two come after the value. */
void row_set_role(struct row *row, size_t column, enum role role);
void row_set_unit(struct row *row, size_t column, enum unit unit);

/* Reading, by column key. A NULL table or row and an unknown key give nothing or a missing value.
 */
const struct row *table_find(const struct table *table, const char *id);
struct reading row_number(const struct row *row, const char *key);
const char *row_text(const struct row *row, const char *key);
const struct history *row_history(const struct row *row, const char *key);
/* NULL for a column that keeps none. */
const struct history *row_column_history(const struct row *row, size_t column);
bool table_column(const struct table_spec *spec, const char *key, size_t *column);
struct reading cell_number(const struct cell *cell);
bool column_is_output(const struct column *column);

/* A cell as people read it, in `out` or elsewhere. A missing one is a dash. */
const char *cell_display(const struct cell *cell, char out[UNIT_TEXT_SIZE]) NEVER_NULL;
/* A cell as programs read it: every digit and no unit. NULL when it is missing. */
const char *cell_exact(const struct cell *cell, char out[UNIT_TEXT_SIZE]);
bool cell_is_missing(const struct cell *cell);
/* Whether it gets a `!`. */
bool cell_warns(const struct cell *cell);
bool row_warns(const struct row *row);

/* For the board. `table_end` drops the rows that the build left out. */
struct row *table_lookup(struct table *table, const char *id);
void table_init(struct table *table, const struct table_spec *spec);
void table_begin(struct table *table);
void table_end(struct table *table);
void table_record_history(struct table *table);
void table_clear_history(struct table *table);
void table_free_state(struct table *table);
void table_free(struct table *table);
