/* A number that is measured, or missing with a reason, and arithmetic that keeps the reason. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/sample.h"

struct reading {
    double value;
    const char *missing;
};

/* The same for an integer that must stay exact. */
struct word {
    uint64_t bits;
    const char *missing;
};

/* Inline, these would save little, and the static analyzer would take a third longer. */
struct reading reading_of(double value);
struct reading reading_missing(const char *reason);
struct reading reading_add(struct reading a, struct reading b);
struct reading reading_subtract(struct reading a, struct reading b);
struct reading reading_scale(struct reading a, double factor);
struct reading reading_ratio(struct reading top, struct reading bottom, const char *if_zero);
/* `first` unless it is missing. */
struct reading reading_or(struct reading first, struct reading second);

/* Tests set this, to learn of each key that an entity's type or a row's table does not declare.
 * A table has no source. */
extern void (*on_unknown_key)(const struct source *source, const char *owner, const char *key);

/* An entity's values by metric key. A NULL entity, an unknown key (as in an older recording) and
 * a stale or failed source all give a missing value, so callers need no checks of their own. */
struct reading entity_number(const struct entity *entity, const char *key);
struct word entity_word(const struct entity *entity, const char *key);
/* For a key that only some of the types behind a table have. */
bool entity_declares(const struct entity *entity, const char *key);
/* NULL when missing; `entity_missing` then has the reason. */
const char *entity_text(const struct entity *entity, const char *key);
const uint8_t *entity_bytes(const struct entity *entity, const char *key, size_t *length);
const char *entity_missing(const struct entity *entity, const char *key);

/* A counter's rise over the last interval, and that rise per second. */
struct reading entity_delta(const struct entity *entity, const char *key);
struct reading entity_rate(const struct entity *entity, const char *key);
/* The seconds that its delta covers. */
struct reading entity_interval(const struct entity *entity, const char *key);
/* The sum of its deltas since hwtop started or the user set a baseline. */
struct reading entity_rise(const struct entity *entity, const char *key);
