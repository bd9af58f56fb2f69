#include "model/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

const char MISSING_NOT_READ[] = "not read";

/* Where a value's `bytes` lie. */
struct stored_bytes {
    uint32_t length;
    char bytes[];
};

static struct stored_bytes *store_of(const struct value *value)
{
    return value->bytes != NULL ? (void *)(value->bytes - offsetof(struct stored_bytes, bytes))
                                : NULL;
}

size_t value_length(const struct value *value)
{
    return value->bytes != NULL ? store_of(value)->length : 0;
}

void sample_begin(struct sample *sample, uint64_t read_ns)
{
    sample->read_ns = read_ns;
    for (size_t i = 0; i < sample->list_count; i++) {
        const struct entity_list *list = sample->lists[i];
        for (size_t j = 0; j < list->count; j++) {
            struct entity *entity = list->entities[j];
            entity->read_ns = read_ns;
            entity->touched = false;
            entity_set_all_missing(entity, MISSING_NOT_READ);
        }
    }
}

static void free_entity(struct entity *entity)
{
    for (size_t i = 0; i < entity->list->type->metric_count; i++) {
        if (metric_has_bytes(entity->list->type->metrics[i].kind))
            free(store_of(&entity->values[i]));
    }
    free(entity->trends);
    free(entity);
}

void sample_clear(struct sample *sample)
{
    for (size_t i = 0; i < sample->list_count; i++) {
        struct entity_list *list = sample->lists[i];
        for (size_t j = 0; j < list->count; j++)
            free_entity(list->entities[j]);
        free(list->entities);
        map_free(&list->by_key);
        map_free(&list->metric_by_key);
        free(list->owned_type);
        free(list);
    }
    sample->list_count = 0;
    sample->initials = 0;
}

static struct entity_list *find_list(const struct sample *sample, const char *type_name)
{
    for (size_t i = 0; i < sample->list_count; i++) {
        const char *name = sample->lists[i]->type->name;
        if (name[0] == type_name[0] && strcmp(name, type_name) == 0)
            return sample->lists[i];
    }
    return NULL;
}

const struct entity_list *sample_find_list(const struct sample *sample, const char *type_name)
{
    return find_list(sample, type_name);
}

struct entity_list *sample_list(struct sample *sample, const struct entity_type *type)
{
    for (size_t i = 0; i < sample->list_count; i++) {
        if (sample->lists[i]->type == type)
            return sample->lists[i];
    }
    if (find_list(sample, type->name) != NULL || sample->list_count == SAMPLE_MAX_TYPES ||
        type->metric_count > TYPE_MAX_METRICS)
        die("cannot add the entity type %s", type->name);

    struct entity_list *list = xcalloc(1, sizeof *list + type->metric_count * sizeof *list->places);
    list->sample = sample;
    list->type = type;
    for (size_t i = 0; i < type->metric_count; i++) {
        list->places[i] =
            (struct metric_place){.value = (uint8_t)i, .trend = (uint8_t)list->counter_count};
        list->constant_count += type->metrics[i].constant;
        list->counter_count += type->metrics[i].kind == METRIC_COUNTER;
        map_put(&list->metric_by_key, type->metrics[i].key, &list->places[i]);
    }
    sample->lists[sample->list_count++] = list;
    sample->initials |= initial_of(type->name);
    return list;
}

static struct entity *add_entity(struct entity_list *list, const char *key)
{
    const size_t count = list->type->metric_count;
    const size_t key_size = strlen(key) + 1;
    struct entity *entity = xcalloc(1, sizeof *entity + count * sizeof(struct value) + key_size);
    entity->list = list;
    entity->key = memcpy(&entity->values[count], key, key_size);
    entity->serial = ++list->sample->next_serial;
    entity->read_ns = list->sample->read_ns;
    entity->revision = 1;
    for (size_t i = 0; i < count; i++)
        entity->values[i].missing = MISSING_NOT_READ;

    list->entities =
        grow_array(list->entities, &list->capacity, list->count + 1, sizeof *list->entities);
    entity->position = (uint32_t)list->count;
    list->entities[list->count++] = entity;
    map_put(&list->by_key, entity->key, entity);
    return entity;
}

struct entity *sample_entity(struct sample *sample, const struct entity_type *type, const char *key)
{
    char cut[ENTITY_MAX_KEY + 1];
    if (strlen(key) > ENTITY_MAX_KEY) {
        text_copy(cut, sizeof cut, key);
        key = cut;
    }
    struct entity_list *list = sample_list(sample, type);
    struct entity *entity = map_get(&list->by_key, key);
    if (entity == NULL)
        entity = add_entity(list, key);
    entity->touched = true;
    return entity;
}

/* Removes `only` or, without one, all that are untouched. */
static void remove_entities(struct entity_list *list, const struct entity *only)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        struct entity *entity = list->entities[i];
        if (only != NULL ? entity == only : !entity->touched) {
            map_remove(&list->by_key, entity->key);
            free_entity(entity);
        } else {
            entity->position = (uint32_t)kept;
            list->entities[kept++] = entity;
        }
    }
    list->count = kept;
}

void sample_sweep(struct sample *sample, const struct entity_type *type)
{
    struct entity_list *list = find_list(sample, type->name);
    if (list != NULL)
        remove_entities(list, NULL);
}

void sample_remove(struct entity *entity)
{
    remove_entities(entity->list, entity);
}

void sample_event(struct sample *sample, enum severity severity, const char *subject,
                  const char *format, ...)
{
    char text[512];
    va_list args;
    va_start(args, format);
    text_vformat(text, sizeof text, format, args);
    va_end(args);
    if (sample->on_event != NULL)
        sample->on_event(sample->event_context, severity, subject, text);
}

static enum metric_kind kind_of(const struct entity *entity, size_t metric)
{
    const struct entity_type *type = entity->list->type;
    if (metric >= type->metric_count)
        die("%s has no metric %zu", type->name, metric);
    return type->metrics[metric].kind;
}

static void require(bool holds, const struct entity *entity, size_t metric)
{
    const struct entity_type *type = entity->list->type;
    if (!holds)
        die("%s.%s is set as the wrong kind", type->name, type->metrics[metric].key);
}

static void note_change(struct entity *entity, size_t metric, bool differs)
{
    entity->revision += differs && entity->list->type->metrics[metric].constant;
}

static void set_bits(struct entity *entity, size_t metric, uint64_t bits)
{
    struct value *slot = &entity->values[metric];
    note_change(entity, metric, slot->missing != NULL || slot->bits != bits);
    *slot = (struct value){.bits = bits};
}

void entity_set_u64(struct entity *entity, size_t metric, uint64_t value)
{
    const enum metric_kind kind = kind_of(entity, metric);
    if (kind == METRIC_GAUGE) {
        entity_set_gauge(entity, metric, (double)value);
        return;
    }
    require(kind == METRIC_COUNTER || kind == METRIC_BITS, entity, metric);
    set_bits(entity, metric, value);
}

void entity_set_gauge(struct entity *entity, size_t metric, double value)
{
    require(kind_of(entity, metric) == METRIC_GAUGE, entity, metric);
    uint64_t bits;
    memcpy(&bits, &value, sizeof value);
    if (isfinite(value))
        set_bits(entity, metric, bits);
    else
        entity_set_missing(entity, metric, "not a number");
}

void entity_set_bytes(struct entity *entity, size_t metric, const void *bytes, size_t length)
{
    require(metric_has_bytes(kind_of(entity, metric)), entity, metric);
    struct value *slot = &entity->values[metric];
    if (length > VALUE_MAX_BYTES) {
        entity_set_missing(entity, metric, "too long");
        return;
    }
    struct stored_bytes *store = store_of(slot);
    note_change(entity, metric,
                slot->missing != NULL || store == NULL || store->length != length ||
                    (length > 0 && memcmp(store->bytes, bytes, length) != 0));
    /* Room comes in steps, so that a text whose length wavers settles in one allocation. */
    if (store == NULL || length > (store->length | 15))
        store = xrealloc(store, sizeof *store + (length | 15) + 1, 1);
    if (length > 0)
        memmove(store->bytes, bytes, length);
    store->bytes[length] = '\0';
    store->length = (uint32_t)length;
    slot->bytes = store->bytes;
    slot->missing = NULL;
}

void entity_set_text(struct entity *entity, size_t metric, const char *text)
{
    entity_set_bytes(entity, metric, text, strlen(text));
}

void entity_set_missing(struct entity *entity, size_t metric, const char *reason)
{
    kind_of(entity, metric);
    reason = reason != NULL ? reason : MISSING_NOT_READ;
    note_change(entity, metric, entity->values[metric].missing != reason);
    entity->values[metric].missing = reason;
}

void entity_set_all_missing(struct entity *entity, const char *reason)
{
    const struct entity_type *type = entity->list->type;
    if (entity->list->constant_count == type->metric_count)
        return;
    for (size_t i = 0; i < type->metric_count; i++) {
        if (!type->metrics[i].constant)
            entity->values[i].missing = reason != NULL ? reason : MISSING_NOT_READ;
    }
}

void entity_new_epoch(struct entity *entity)
{
    entity->epoch++;
}
