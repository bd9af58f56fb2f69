/* All is numbers: a byte that counts their bytes, and then those. A value is its bits, or marked as
 * missing and its reason's number. For a text it is the length, and the bytes follow. An entity's
 * constants are left out unless its epoch is marked. */
#include "codec/plain.h"

#include <endian.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "codec/coder.h"

enum {
    COUNT_MASK = 0x0F,
    MARK_MISSING = 0x10,
    MARK_WITH_CONSTANTS = 0x20,
    /* A number is always copied whole, so that much padding follows the last. */
    WHOLE_BYTES = sizeof(uint64_t),
};

static inline void write_number(struct buffer *out, unsigned mark, uint64_t number)
{
    if (out->capacity - out->length <= 1 + WHOLE_BYTES)
        buffer_reserve(out, 1 + WHOLE_BYTES);
    const unsigned count = (bit_length(number) + 7) / 8;
    char *at = out->data + out->length;
    out->length += 1 + count;
    number = htole64(number);
    *at = (char)(mark | count);
    memcpy(at + 1, &number, WHOLE_BYTES);
}

static void write_reason(struct buffer *out, struct reasons *reasons, const char *missing)
{
    const size_t number = reasons_find(reasons, missing);
    write_number(out, MARK_MISSING, number);
    if (number <= reasons->count)
        return;
    const size_t length = strnlen(missing, MAX_REASON_BYTES - 1);
    write_number(out, 0, length);
    buffer_add(out, missing, length);
    reasons_add(reasons, missing);
}

static size_t metrics_to_visit(const struct entity *entity, bool with_constants)
{
    const size_t count = entity->list->type->metric_count;
    return with_constants || entity->list->constant_count < count ? count : 0;
}

void plain_write(const struct entity *entity, bool with_constants, struct reasons *reasons,
                 struct buffer *out)
{
    const struct entity_type *type = entity->list->type;
    write_number(out, 0, zigzag(entity->read_ns - entity->list->sample->read_ns));
    write_number(out, with_constants ? MARK_WITH_CONSTANTS : 0, entity->epoch);
    for (size_t i = 0, count = metrics_to_visit(entity, with_constants); i < count; i++) {
        const struct value *value = &entity->values[i];
        if (type->metrics[i].constant && !with_constants)
            continue;
        if (value->missing != NULL) {
            write_reason(out, reasons, value->missing);
        } else if (metric_has_bytes(type->metrics[i].kind)) {
            write_number(out, 0, value_length(value));
            buffer_add(out, value->bytes, value_length(value));
        } else {
            write_number(out, 0, value->bits);
        }
    }
}

void plain_finish(struct buffer *out)
{
    buffer_add(out, &(const uint64_t){0}, WHOLE_BYTES);
}

struct input {
    const uint8_t *at;
    const uint8_t *padding;
    bool failed; /* what is read after that is harmless */
};

static inline uint64_t read_number(struct input *in)
{
    const unsigned count = *in->at & COUNT_MASK;
    uint64_t number;
    if (count > WHOLE_BYTES || count >= in->padding - in->at) {
        in->failed = true;
        return 0;
    }
    memcpy(&number, in->at + 1, WHOLE_BYTES);
    in->at += 1 + count;
    return count > 0 ? le64toh(number) & UINT64_MAX >> (64 - 8 * count) : 0;
}

/* NULL when it fails. */
static const char *read_bytes(struct input *in, uint64_t length, size_t limit)
{
    in->failed |= length > limit || length > (size_t)(in->padding - in->at);
    if (in->failed)
        return NULL;
    in->at += length;
    return (const char *)in->at - length;
}

static const char *read_new_reason(struct input *in, struct reasons *reasons, uint64_t number)
{
    char text[MAX_REASON_BYTES];
    in->failed |= number == 0 || number > reasons_limit(reasons);
    const uint64_t length = read_number(in);
    const char *bytes = read_bytes(in, length, sizeof text - 1);
    if (bytes == NULL)
        return MISSING_NOT_READ;
    text_format(text, sizeof text, "%.*s", (int)length, bytes);
    reasons_add_read(reasons, text);
    return reasons_text(reasons, number);
}

static bool is_finite(uint64_t bits)
{
    double gauge;
    memcpy(&gauge, &bits, sizeof gauge);
    return isfinite(gauge);
}

/* It leaves a value alone rather than spoil it. */
static void read_value(struct input *in, struct reasons *reasons, struct entity *entity,
                       size_t metric, enum metric_kind kind)
{
    struct value *value = &entity->values[metric];
    const bool is_missing = (*in->at & MARK_MISSING) != 0;
    const uint64_t number = read_number(in);
    if (is_missing) {
        value->missing = number > 0 && number <= reasons->count
                             ? reasons_text(reasons, number)
                             : read_new_reason(in, reasons, number);
    } else if (metric_has_bytes(kind)) {
        const char *bytes = read_bytes(in, number, VALUE_MAX_BYTES);
        if (bytes != NULL)
            entity_set_bytes(entity, metric, bytes, number);
    } else if (in->failed || (kind == METRIC_GAUGE && !is_finite(number))) {
        in->failed = true;
    } else {
        value->bits = number;
        value->missing = NULL;
    }
}

static void read_entity(struct input *in, struct reasons *reasons, struct entity *entity)
{
    const struct metric *metrics = entity->list->type->metrics;
    entity->read_ns = entity->list->sample->read_ns + unzigzag(read_number(in));
    const bool with_constants = (*in->at & MARK_WITH_CONSTANTS) != 0;
    entity->epoch = (uint32_t)read_number(in);
    entity->revision += with_constants;
    for (size_t i = 0, count = metrics_to_visit(entity, with_constants); i < count; i++) {
        if (with_constants || !metrics[i].constant)
            read_value(in, reasons, entity, i, metrics[i].kind);
    }
}

bool plain_read(struct sample *sample, struct reasons *reasons, const uint8_t *bytes, size_t length)
{
    if (length < WHOLE_BYTES)
        return false;
    struct input in = {.at = bytes, .padding = bytes + length - WHOLE_BYTES};
    for (size_t i = 0; i < sample->list_count; i++) {
        for (size_t j = 0; j < sample->lists[i]->count && !in.failed; j++)
            read_entity(&in, reasons, sample->lists[i]->entities[j]);
    }
    return !in.failed && in.at == in.padding;
}
