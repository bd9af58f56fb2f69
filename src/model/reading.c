#include "model/reading.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "model/model.h"
#include "model/trend.h"

struct reading reading_of(double value)
{
    return isfinite(value) ? (struct reading){.value = value} : reading_missing("not a number");
}

struct reading reading_missing(const char *reason)
{
    return (struct reading){.missing = reason != NULL ? reason : MISSING_NOT_READ};
}

struct reading reading_add(struct reading a, struct reading b)
{
    if (a.missing != NULL || b.missing != NULL)
        return a.missing != NULL ? a : b;
    return reading_of(a.value + b.value);
}

struct reading reading_subtract(struct reading a, struct reading b)
{
    return reading_add(a, reading_scale(b, -1));
}

struct reading reading_scale(struct reading a, double factor)
{
    return a.missing != NULL ? a : reading_of(a.value * factor);
}

struct reading reading_ratio(struct reading top, struct reading bottom, const char *if_zero)
{
    if (top.missing != NULL || bottom.missing != NULL)
        return top.missing != NULL ? top : bottom;
    return bottom.value == 0 ? reading_missing(if_zero) : reading_of(top.value / bottom.value);
}

struct reading reading_or(struct reading first, struct reading second)
{
    return first.missing == NULL || second.missing != NULL ? first : second;
}

void (*on_unknown_key)(const struct source *source, const char *owner, const char *key);

/* A tick looks up some ten thousand values, and a `struct found` is slow to hand back. */
#define LOOKUP static inline __attribute__((always_inline))

/* One value of an entity, or the reason why it cannot be used. */
struct found {
    const char *missing;
    const struct metric *metric;
    const struct value *value;
    const struct trend *trend; /* only for a counter */
};

/* The program's constants lie between these two; see end(3). */
extern const char etext[];
extern const char edata[];

static const struct metric_place *look_up_place(struct entity_list *list, const char *key,
                                                uint8_t *guess)
{
    struct metric_place *place = map_get(&list->metric_by_key, key);
    if (place != NULL && (uintptr_t)key > (uintptr_t)etext && (uintptr_t)key < (uintptr_t)edata) {
        place->literal = key;
        *guess = place->value;
    }
    return place;
}

/* A key is nearly always a literal, whose address is enough to know it again. */
LOOKUP const struct metric_place *place_of(struct entity_list *list, const char *key)
{
    uint8_t *guess = &list->guesses[(uintptr_t)key % COUNT_OF(list->guesses)];
    if (*guess < list->type->metric_count && list->places[*guess].literal == key)
        return &list->places[*guess];
    return look_up_place(list, key, guess);
}

bool entity_declares(const struct entity *entity, const char *key)
{
    return entity != NULL && place_of(entity->list, key) != NULL;
}

LOOKUP struct found find(const struct entity *entity, const char *key)
{
    const struct metric_place *place = entity != NULL ? place_of(entity->list, key) : NULL;
    if (place == NULL && entity != NULL && on_unknown_key != NULL)
        on_unknown_key(entity->list->sample->source, entity->list->type->name, key);
    if (place == NULL)
        return (struct found){.missing = entity != NULL ? "not provided" : MISSING_NOT_READ};

    struct found found = {
        .metric = &entity->list->type->metrics[place->value],
        .value = &entity->values[place->value],
        .trend = entity->trends != NULL ? &entity->trends[place->trend] : NULL,
        .missing = entity->values[place->value].missing,
    };
    const struct source *source = entity->list->sample->source;
    if (source != NULL && source->state != SOURCE_OK && !found.metric->constant)
        found.missing = source_state_name(source->state);
    return found;
}

LOOKUP struct found find_number(const struct entity *entity, const char *key)
{
    struct found found = find(entity, key);
    if (found.missing == NULL && metric_has_bytes(found.metric->kind))
        found.missing = "not a number";
    if (found.missing == NULL && found.metric->kind == METRIC_COUNTER &&
        found.metric->overflow == OVERFLOW_SATURATES &&
        counter_is_saturated(found.metric, found.value->bits))
        found.missing = MISSING_SATURATED;
    return found;
}

static double gauge_of(const struct value *value)
{
    double number;
    memcpy(&number, &value->bits, sizeof number);
    return number;
}

struct reading entity_number(const struct entity *entity, const char *key)
{
    const struct found found = find_number(entity, key);
    if (found.missing != NULL)
        return reading_missing(found.missing);
    return reading_of(found.metric->kind == METRIC_GAUGE ? gauge_of(found.value)
                                                         : (double)found.value->bits);
}

struct word entity_word(const struct entity *entity, const char *key)
{
    const struct found found = find_number(entity, key);
    if (found.missing != NULL)
        return (struct word){.missing = found.missing};
    if (found.metric->kind != METRIC_GAUGE)
        return (struct word){.bits = found.value->bits};
    const double number = gauge_of(found.value);
    return number >= 0 && number < 0x1p64 ? (struct word){.bits = (uint64_t)number}
                                          : (struct word){.missing = "out of range"};
}

const uint8_t *entity_bytes(const struct entity *entity, const char *key, size_t *length)
{
    const struct found found = find(entity, key);
    const bool usable = found.missing == NULL && metric_has_bytes(found.metric->kind);
    *length = usable ? value_length(found.value) : 0;
    return usable ? (const uint8_t *)found.value->bytes : NULL;
}

const char *entity_text(const struct entity *entity, const char *key)
{
    size_t length;
    return (const char *)entity_bytes(entity, key, &length);
}

const char *entity_missing(const struct entity *entity, const char *key)
{
    return find(entity, key).missing;
}

LOOKUP struct found find_counter(const struct entity *entity, const char *key)
{
    struct found found = find_number(entity, key);
    if (found.missing == NULL && found.metric->kind != METRIC_COUNTER)
        found.missing = "not a counter";
    if (found.missing == NULL && found.trend == NULL)
        found.missing = MISSING_WARMING_UP;
    return found;
}

LOOKUP struct found find_delta(const struct entity *entity, const char *key)
{
    struct found found = find_counter(entity, key);
    if (found.missing == NULL)
        found.missing = found.trend->missing;
    return found;
}

struct reading entity_delta(const struct entity *entity, const char *key)
{
    const struct found found = find_delta(entity, key);
    return found.missing != NULL ? reading_missing(found.missing)
                                 : reading_of((double)found.trend->delta);
}

struct reading entity_rate(const struct entity *entity, const char *key)
{
    const struct found found = find_delta(entity, key);
    if (found.missing != NULL)
        return reading_missing(found.missing);
    return reading_of((double)found.trend->delta / ns_to_seconds(found.trend->interval_ns));
}

struct reading entity_interval(const struct entity *entity, const char *key)
{
    const struct found found = find_delta(entity, key);
    return found.missing != NULL ? reading_missing(found.missing)
                                 : reading_of(ns_to_seconds(found.trend->interval_ns));
}

struct reading entity_rise(const struct entity *entity, const char *key)
{
    const struct found found = find_counter(entity, key);
    return found.missing != NULL ? reading_missing(found.missing)
                                 : reading_of((double)found.trend->rise);
}
