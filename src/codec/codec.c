/* A message: whether it stands alone, the time, the types that are new, and for each list the
 * entities that have left, those that have joined, and every entity's values. A plain one has all
 * the values at its end. */
#include "codec/codec.h"

#include <stdlib.h>
#include <string.h>

#include "codec/plain.h"
#include "codec/types.h"
#include "codec/values.h"

struct shadow_list {
    struct shadow **shadows;
    size_t count;
    size_t capacity;
    size_t metric_count;
    size_t slot_count;        /* the same, or 0 where values are plain */
    struct entity_type *type; /* the encoder's copy */
};

struct codec {
    struct value_coder values;
    struct shadow_list *lists;
    size_t list_count;
    size_t list_capacity;
    uint64_t read_ns;
    odds regrouped;
    bool started;
    bool is_plain;
};

struct sample_encoder {
    struct codec codec;
};

struct sample_decoder {
    struct codec codec;
};

static void free_shadow(const struct shadow_list *list, struct shadow *shadow)
{
    for (size_t i = 0; i < list->slot_count; i++)
        free(shadow->slots[i].more);
    free(shadow->lag);
    free(shadow);
}

static void add_shadow(struct shadow_list *list, const struct entity *entity)
{
    struct shadow *shadow = xcalloc(1, sizeof *shadow + list->slot_count * sizeof(struct slot));
    shadow->serial = entity->serial;
    list->shadows =
        grow_array(list->shadows, &list->capacity, list->count + 1, sizeof *list->shadows);
    list->shadows[list->count++] = shadow;
}

static struct shadow_list *add_list(struct codec *codec, size_t metric_count)
{
    codec->lists = grow_array(codec->lists, &codec->list_capacity, codec->list_count + 1,
                              sizeof *codec->lists);
    struct shadow_list *list = &codec->lists[codec->list_count++];
    list->metric_count = metric_count;
    list->slot_count = codec->is_plain ? 0 : metric_count;
    return list;
}

static void forget(struct codec *codec)
{
    for (size_t i = 0; i < codec->list_count; i++) {
        struct shadow_list *list = &codec->lists[i];
        for (size_t j = 0; j < list->count; j++)
            free_shadow(list, list->shadows[j]);
        free(list->shadows);
        free(list->type);
    }
    free(codec->lists);
    free(codec->values.reasons.texts);
    buffer_free(&codec->values.scratch);
    *codec = (struct codec){.is_plain = codec->is_plain};
}

static uint64_t code_sample_time(struct codec *codec, uint64_t read_ns)
{
    codec->read_ns += code_number(&codec->values.coder, UINT64_MAX, read_ns - codec->read_ns);
    return codec->read_ns;
}

static void code_values(struct codec *codec, const struct shadow_list *known,
                        const struct entity_list *list)
{
    for (size_t i = 0; !codec->is_plain && i < known->count && !codec->values.coder.failed; i++)
        code_entity(&codec->values, list->entities[i], known->shadows[i],
                    i > 0 ? known->shadows[i - 1] : NULL);
}

/* Keys of neighbours mostly start alike. */
static void code_key(struct coder *coder, char previous[ENTITY_MAX_KEY + 1], const char *key)
{
    size_t shared = 0;
    while (key[shared] != '\0' && key[shared] == previous[shared])
        shared++;
    const char *rest = key + shared;
    shared = code_number(coder, strlen(previous), shared);
    code_text(coder, previous + shared, ENTITY_MAX_KEY + 1 - shared, rest);
}

struct sample_encoder *sample_encoder_new(void)
{
    return xcalloc(1, sizeof(struct sample_encoder));
}

struct sample_encoder *sample_encoder_new_plain(void)
{
    struct sample_encoder *encoder = sample_encoder_new();
    encoder->codec.is_plain = true;
    return encoder;
}

void sample_encoder_free(struct sample_encoder *encoder)
{
    if (encoder != NULL)
        forget(&encoder->codec);
    free(encoder);
}

/* Serials only rise, so a list with the same length and last entity has the same entities. */
static bool same_entities(const struct shadow_list *known, const struct entity_list *list)
{
    return known->count == list->count &&
           (list->count == 0 ||
            known->shadows[list->count - 1]->serial == list->entities[list->count - 1]->serial);
}

static bool can_follow(const struct codec *codec, const struct sample *sample)
{
    if (!codec->started || sample->list_count < codec->list_count)
        return false;
    for (size_t i = 0; i < codec->list_count; i++) {
        const struct shadow_list *known = &codec->lists[i];
        const struct entity_list *list = sample->lists[i];
        if ((known->count == 0 || !same_entities(known, list)) &&
            !type_equal(known->type, list->type))
            return false;
    }
    return true;
}

static void write_entities(struct coder *coder, struct shadow_list *known,
                           const struct entity_list *list)
{
    odds leaving = 0;
    size_t kept = 0;
    for (size_t i = 0; i < known->count; i++) {
        struct shadow *shadow = known->shadows[i];
        const bool stays = kept < list->count && list->entities[kept]->serial == shadow->serial;
        if (code_flag(coder, &leaving, !stays))
            free_shadow(known, shadow);
        else
            known->shadows[kept++] = shadow;
    }
    known->count = kept;
    code_number(coder, UINT64_MAX, list->count - kept);
    char key[ENTITY_MAX_KEY + 1] = "";
    for (size_t i = kept; i < list->count; i++) {
        code_key(coder, key, list->entities[i]->key);
        add_shadow(known, list->entities[i]);
    }
}

static void write_plainly(struct codec *codec, const struct sample *sample, struct buffer *out)
{
    for (size_t i = 0; i < codec->list_count; i++) {
        for (size_t j = 0; j < codec->lists[i].count; j++) {
            const struct entity *entity = sample->lists[i]->entities[j];
            struct shadow *shadow = codec->lists[i].shadows[j];
            plain_write(entity, shadow->revision != entity->revision, &codec->values.reasons, out);
            shadow->revision = entity->revision;
        }
    }
    plain_finish(out);
}

void sample_encode(struct sample_encoder *encoder, const struct sample *sample, struct buffer *out)
{
    struct codec *codec = &encoder->codec;
    const bool alone = !can_follow(codec, sample);
    if (alone)
        forget(codec);
    struct coder *coder = &codec->values.coder;
    *coder = coder_writing(out);
    code_bits(coder, 1, alone);
    code_sample_time(codec, sample->read_ns);
    code_number(coder, SAMPLE_MAX_TYPES, sample->list_count - codec->list_count);
    while (codec->list_count < sample->list_count) {
        const struct entity_type *type = sample->lists[codec->list_count]->type;
        type_write(coder, type);
        add_list(codec, type->metric_count)->type = type_copy(type);
    }
    for (size_t i = 0; i < codec->list_count; i++) {
        struct shadow_list *known = &codec->lists[i];
        if (code_flag(coder, &codec->regrouped, alone || !same_entities(known, sample->lists[i])))
            write_entities(coder, known, sample->lists[i]);
        code_values(codec, known, sample->lists[i]);
    }
    coder_finish(coder);
    if (codec->is_plain)
        write_plainly(codec, sample, out);
    codec->started = true;
}

struct sample_decoder *sample_decoder_new(void)
{
    return xcalloc(1, sizeof(struct sample_decoder));
}

struct sample_decoder *sample_decoder_new_plain(void)
{
    struct sample_decoder *decoder = sample_decoder_new();
    decoder->codec.is_plain = true;
    return decoder;
}

void sample_decoder_free(struct sample_decoder *decoder)
{
    if (decoder != NULL)
        forget(&decoder->codec);
    free(decoder);
}

static struct entity_list *take_list(struct sample *from, const struct entity_type *type)
{
    for (size_t i = 0; i < from->list_count; i++) {
        struct entity_list *list = from->lists[i];
        if (type_equal(list->type, type)) {
            from->lists[i] = from->lists[--from->list_count];
            return list;
        }
    }
    return NULL;
}

/* A standalone message names every list; those that are as before keep their entities. */
static void read_types(struct codec *codec, struct sample *sample, bool alone)
{
    struct coder *coder = &codec->values.coder;
    struct sample old = {0};
    if (alone) {
        old = *sample;
        sample->list_count = 0;
    }
    for (size_t n = code_number(coder, SAMPLE_MAX_TYPES - sample->list_count, 0); n > 0; n--) {
        struct entity_type *type = type_read(coder);
        if (coder->failed || sample_find_list(sample, type->name) != NULL) {
            coder->failed = true;
            free(type);
            break;
        }
        add_list(codec, type->metric_count);
        struct entity_list *list = take_list(&old, type);
        if (list != NULL) {
            sample->lists[sample->list_count++] = list;
            free(type);
        } else {
            sample_list(sample, type)->owned_type = type;
        }
    }
    sample_clear(&old);
}

static void read_departures(struct coder *coder, struct shadow_list *known,
                            struct entity_list *list)
{
    odds leaving = 0;
    size_t kept = 0;
    for (size_t i = 0; i < known->count; i++) {
        list->entities[i]->touched = !code_flag(coder, &leaving, false);
        if (list->entities[i]->touched)
            known->shadows[kept++] = known->shadows[i];
        else
            free_shadow(known, known->shadows[i]);
    }
    known->count = kept;
    sample_sweep(list->sample, list->type);
}

/* Puts an entity at its place in the list, though an earlier message may have had it elsewhere. */
static void move_entity(struct entity *entity, size_t position)
{
    struct entity **entities = entity->list->entities;
    entities[entity->position] = entities[position];
    entities[position]->position = entity->position;
    entities[position] = entity;
    entity->position = (uint32_t)position;
    if (position > 0 && entities[position - 1]->serial > entity->serial)
        entity->serial = ++entity->list->sample->next_serial;
}

/* Unchanged values cost almost no input, so their number needs a limit of its own. */
static size_t room_for_entities(const struct codec *codec, size_t metric_count)
{
    size_t entities = SAMPLE_MAX_ENTITIES;
    size_t values = SAMPLE_MAX_VALUES;
    for (size_t i = 0; i < codec->list_count; i++) {
        entities -= codec->lists[i].count;
        values -= codec->lists[i].count * codec->lists[i].metric_count;
    }
    return entities * metric_count > values ? values / metric_count : entities;
}

static void read_arrivals(struct codec *codec, struct shadow_list *known, struct entity_list *list)
{
    struct coder *coder = &codec->values.coder;
    for (size_t i = 0; i < list->count; i++)
        list->entities[i]->touched = i < known->count;
    char key[ENTITY_MAX_KEY + 1] = "";
    size_t count = code_number(coder, room_for_entities(codec, known->metric_count), 0);
    for (; count > 0; count--) {
        code_key(coder, key, "");
        const struct entity *twin = map_get(&list->by_key, key);
        coder->failed |= twin != NULL && twin->touched;
        if (coder->failed)
            break;
        struct entity *entity = sample_entity(list->sample, list->type, key);
        move_entity(entity, known->count);
        add_shadow(known, entity);
    }
    sample_sweep(list->sample, list->type);
}

static bool is_as_left(const struct codec *codec, const struct sample *sample)
{
    if (!codec->started || sample->list_count != codec->list_count)
        return false;
    for (size_t i = 0; i < codec->list_count; i++) {
        if (!same_entities(&codec->lists[i], sample->lists[i]))
            return false;
    }
    return true;
}

bool sample_decode(struct sample_decoder *decoder, const uint8_t *bytes, size_t length,
                   struct sample *sample, struct error *error)
{
    struct codec *codec = &decoder->codec;
    struct coder start = coder_reading(bytes, length);
    const bool alone = code_bits(&start, 1, 0) != 0;
    if (alone)
        forget(codec);
    else if (!is_as_left(codec, sample))
        return fail(error, "a sample builds on one that is missing");
    struct coder *coder = &codec->values.coder;
    *coder = start;
    sample->read_ns = code_sample_time(codec, 0);
    read_types(codec, sample, alone);
    for (size_t i = 0; i < codec->list_count && !coder->failed; i++) {
        struct shadow_list *known = &codec->lists[i];
        if (code_flag(coder, &codec->regrouped, false)) {
            if (!alone)
                read_departures(coder, known, sample->lists[i]);
            read_arrivals(codec, known, sample->lists[i]);
        }
        code_values(codec, known, sample->lists[i]);
    }
    codec->started = codec->is_plain ? !coder->failed && plain_read(sample, &codec->values.reasons,
                                                                    coder->in, coder->left)
                                     : coder_finish(coder);
    return codec->started || fail(error, "a sample is damaged");
}
