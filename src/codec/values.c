#include "codec/values.h"

#include <math.h>
#include <string.h>

static void add_reason(struct value_coder *values, const char *missing)
{
    char text[MAX_REASON_BYTES];
    code_text(&values->coder, text, sizeof text, missing);
    if (coder_writes(&values->coder))
        reasons_add(&values->reasons, missing);
    else
        reasons_add_read(&values->reasons, text);
}

static void code_reason(struct value_coder *values, struct slot *slot, const char *missing)
{
    struct coder *coder = &values->coder;
    struct value_odds *chances = &values->chances;
    const size_t wanted = coder_writes(coder) ? reasons_find(&values->reasons, missing) : 0;
    if (code_flag(coder, &chances->same_reason, wanted != chances->last_reason)) {
        const size_t limit = reasons_limit(&values->reasons);
        chances->last_reason = (uint16_t)code_number(coder, limit, wanted);
        if (chances->last_reason > values->reasons.count)
            add_reason(values, missing);
    }
    slot->reason = chances->last_reason;
}

/* A text or a binary table that keeps its length usually keeps most of its bytes. */
static void code_edits(struct value_coder *values, char *old, const char *bytes, size_t length)
{
    unsigned recent = 0;
    for (size_t i = 0; i < length; i++) {
        const bool edited = code_flag(&values->coder, &values->chances.byte_changed[recent & 3],
                                      old[i] != bytes[i]);
        if (edited)
            old[i] = (char)code_bits(&values->coder, 8, (uint8_t)bytes[i]);
        recent = recent << 1 | edited;
    }
}

static void code_string(struct value_coder *values, struct entity *entity, size_t metric,
                        struct slot *slot)
{
    struct coder *coder = &values->coder;
    const struct value *value = &entity->values[metric];
    const bool writes = coder_writes(coder);
    if (slot->measured &&
        !code_flag(coder, &values->chances.new_length, value_length(value) != slot->bits)) {
        code_edits(values, writes ? slot->more : value->bytes, value->bytes, slot->bits);
        return;
    }
    const size_t length = code_number(coder, VALUE_MAX_BYTES, value_length(value));
    if (writes) {
        if (slot->more == NULL || length > (slot->bits | 15))
            slot->more = xrealloc(slot->more, (length | 15) + 1, 1);
        code_bytes(coder, memcpy(slot->more, value->bytes, length), length);
    } else {
        char *bytes = buffer_reserve(&values->scratch, length);
        code_bytes(coder, bytes, length);
        entity_set_bytes(entity, metric, bytes, length);
    }
    slot->bits = length;
}

static bool is_finite(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return isfinite(value);
}

static void code_scalar(struct value_coder *values, const struct metric *metric, struct slot *slot,
                        const struct surroundings *around, uint64_t bits)
{
    struct track first = {0};
    if (slot->more == NULL && !metric->constant)
        slot->more = xcalloc(1, sizeof first);
    struct track *track = slot->more != NULL ? slot->more : &first;
    if (metric->kind == METRIC_GAUGE) {
        slot->bits = code_real(&values->coder, &values->chances.reals, track, around, bits);
        values->coder.failed |= !is_finite(slot->bits);
    } else {
        slot->bits = code_integer(&values->coder, &values->chances.integers, track, around, bits);
    }
}

static bool differs(const struct slot *slot, const struct value *value, bool has_bytes)
{
    if (!has_bytes)
        return value->bits != slot->bits;
    return !slot->measured || value_length(value) != slot->bits ||
           memcmp(slot->more, value->bytes, slot->bits) != 0;
}

/* Says whether the value is there and has changed, which is all that most values need. */
static bool code_change(struct value_coder *values, const struct metric *metric, struct slot *slot,
                        const struct value *value, bool is_new)
{
    struct coder *coder = &values->coder;
    struct value_odds *chances = &values->chances;
    const bool has_bytes = metric_has_bytes(metric->kind);
    chances->last_new_reason =
        code_flag(coder, &chances->new_reason[is_new ? 2 : chances->last_new_reason],
                  value->missing != reasons_text(&values->reasons, slot->reason));
    if (chances->last_new_reason)
        code_reason(values, slot, value->missing);
    if (slot->reason != 0)
        return false;

    const unsigned history = (slot->changes & 7U) | (slot->changes > 7 ? 8 : 0);
    const bool changed = code_flag(coder, &chances->changed[is_new][history][chances->last_changed],
                                   coder_writes(coder) && differs(slot, value, has_bytes));
    slot->changes = (uint8_t)(slot->changes << 1 | changed);
    chances->last_changed = changed;
    coder->failed |= has_bytes && !changed && !slot->measured;
    return changed;
}

/* Returns the time since the entity was last read. */
static uint64_t code_time(struct value_coder *values, const struct entity *entity,
                          struct shadow *shadow, const struct shadow *above)
{
    struct coder *coder = &values->coder;
    struct value_odds *chances = &values->chances;
    const uint64_t base_ns = above != NULL ? above->read_ns : entity->list->sample->read_ns;
    const uint64_t lag_ns = entity->read_ns - base_ns;
    uint64_t known_lag_ns = shadow->lag != NULL ? shadow->lag->number : 0;
    chances->last_new_lag =
        code_flag(coder, &chances->new_lag[chances->last_new_lag], lag_ns != known_lag_ns);
    if (chances->last_new_lag) {
        if (shadow->lag == NULL)
            shadow->lag = xcalloc(1, sizeof *shadow->lag);
        known_lag_ns =
            code_integer(coder, &chances->times, shadow->lag, &(struct surroundings){0}, lag_ns);
    }
    if (code_flag(coder, &chances->new_epoch, entity->epoch != shadow->epoch))
        shadow->epoch = (uint32_t)code_number(coder, UINT32_MAX, entity->epoch);
    const uint64_t before_ns = shadow->read_ns;
    shadow->read_ns = base_ns + known_lag_ns;
    return shadow->read_ns - before_ns;
}

static void restore(const struct value_coder *values, struct entity *entity,
                    const struct shadow *shadow)
{
    const struct entity_type *type = entity->list->type;
    entity->read_ns = shadow->read_ns;
    entity->epoch = shadow->epoch;
    entity->revision++;
    for (size_t i = 0; i < type->metric_count; i++) {
        struct value *value = &entity->values[i];
        if (values->coder.failed) {
            value->missing = MISSING_NOT_READ;
            continue;
        }
        value->missing = reasons_text(&values->reasons, shadow->slots[i].reason);
        if (!metric_has_bytes(type->metrics[i].kind))
            value->bits = shadow->slots[i].bits;
    }
}

void code_entity(struct value_coder *values, struct entity *entity, struct shadow *shadow,
                 const struct shadow *above)
{
    const struct entity_type *type = entity->list->type;
    const bool is_new = shadow->read_ns == 0;
    const uint64_t interval_ns = code_time(values, entity, shadow, above);
    const struct track *beside = NULL;
    for (size_t i = 0; i < type->metric_count && !values->coder.failed; i++) {
        const struct metric *metric = &type->metrics[i];
        struct slot *slot = &shadow->slots[i];
        if (!code_change(values, metric, slot, &entity->values[i], is_new))
            continue;
        if (metric_has_bytes(metric->kind)) {
            code_string(values, entity, i, slot);
        } else {
            const struct surroundings around = {
                .interval_ns = metric->kind == METRIC_COUNTER ? interval_ns : 0,
                .beside = beside,
                .above = above != NULL ? above->slots[i].more : NULL,
            };
            code_scalar(values, metric, slot, &around, entity->values[i].bits);
            beside = slot->more;
        }
        slot->measured = true;
    }
    if (!coder_writes(&values->coder))
        restore(values, entity, shadow);
}
