/* Raw readings: what a backend publishes, a worker sends and a recording stores. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/alloc.h"
#include "base/map.h"

enum {
    SAMPLE_MAX_TYPES = 64,
    SAMPLE_MAX_ENTITIES = 200000,
    SAMPLE_MAX_VALUES = 2000000,
    TYPE_MAX_METRICS = 256,
    ENTITY_MAX_KEY = 255,
    VALUE_MAX_BYTES = 65536,
};

/* Recordings hold these numbers: append only. */
enum metric_kind {
    METRIC_COUNTER, /* an integer that only rises; the model takes its deltas */
    METRIC_GAUGE,   /* a real number that stands by itself */
    METRIC_BITS,    /* an exact integer: a register, an id, a set of flags */
    METRIC_TEXT,
    METRIC_BYTES,
};

/* What it means when a counter falls or reaches its top. Append only. */
enum overflow {
    OVERFLOW_RESETS,    /* somebody zeroed it */
    OVERFLOW_WRAPS,     /* it wrapped, unless that implies a rise of over half its range */
    OVERFLOW_SATURATES, /* it sticks at its top; a fall is a reset */
};

struct metric {
    const char *key;
    const char *unit; /* may be NULL */
    enum metric_kind kind;
    uint8_t width_bits; /* counters; 0 means 64. Higher bits are left out of deltas. */
    enum overflow overflow;
    bool constant; /* holds until set again; every other value is "not read" at each new sample */
};

/* Views ask for types and metrics by name, and recordings carry the names: keep them stable.
 * Within one source a name stands for one type. */
struct entity_type {
    const char *name;
    const struct metric *metrics;
    size_t metric_count;
};

#define ENTITY_TYPE(type_name, metric_array)                                                       \
    {                                                                                              \
        .name = (type_name), .metrics = (metric_array), .metric_count = COUNT_OF(metric_array)     \
    }

struct value {
    const char *missing; /* the reason, or NULL when measured */
    union {
        uint64_t bits; /* an integer, or a gauge's IEEE bits */
        char *bytes;   /* text and bytes, followed by a NUL; NULL until they are first set */
    };
};

struct entity {
    struct entity_list *list;
    char *key;
    uint64_t serial;   /* unique in its sample and rising along its list */
    uint64_t read_ns;  /* monotonic; the sample's time unless the backend knows better */
    uint32_t epoch;    /* no delta is taken across a change */
    uint32_t position; /* in its list */
    uint32_t revision; /* from 1; it rises when a constant value changes */
    bool touched;
    struct trend *trends; /* the model's, one per counter; NULL in a worker */
    struct value values[];
};

/* A metric's index in an entity's values and, for a counter, in its trends. */
struct metric_place {
    const char *literal; /* by which it was last asked for */
    uint8_t value;
    uint8_t trend;
};

/* The entities of one type, in the order of their arrival. */
struct entity_list {
    struct sample *sample;
    const struct entity_type *type;
    struct entity **entities;
    size_t count;
    size_t capacity;
    struct map by_key;
    struct map metric_by_key; /* to an element of `places` */
    void *owned_type;         /* memory behind a decoded `type`, freed with the list */
    size_t counter_count;
    size_t constant_count;
    uint8_t guesses[128];         /* at the metric that a key means, by the key's address */
    struct metric_place places[]; /* one per metric */
};

enum severity {
    SEVERITY_INFO,
    SEVERITY_WARNING,
    SEVERITY_CRITICAL,
};

typedef void sample_event_fn(void *context, enum severity severity, const char *subject,
                             const char *text);

struct sample {
    struct entity_list *lists[SAMPLE_MAX_TYPES];
    size_t list_count;
    uint64_t initials; /* of its types' names, as a set of bits */
    uint64_t read_ns;
    uint64_t next_serial;
    const struct source *source; /* NULL in a worker */
    sample_event_fn *on_event;
    void *event_context;
};

extern const char MISSING_NOT_READ[];

static inline bool metric_has_bytes(enum metric_kind kind)
{
    return kind == METRIC_TEXT || kind == METRIC_BYTES;
}

/* Of its bytes. */
size_t value_length(const struct value *value);

/* Starts the next reading. The worker calls it before the backend's `sample`. */
void sample_begin(struct sample *sample, uint64_t read_ns);
void sample_clear(struct sample *sample);

/* Finds or adds an entity. It lasts until removed, so a backend may keep the pointer. */
struct entity *sample_entity(struct sample *sample, const struct entity_type *type,
                             const char *key) NEVER_NULL;
/* Removes the entities of a type that `sample_entity` has not returned since `sample_begin`. */
void sample_sweep(struct sample *sample, const struct entity_type *type);
void sample_remove(struct entity *entity);
struct entity_list *sample_list(struct sample *sample, const struct entity_type *type) NEVER_NULL;
const struct entity_list *sample_find_list(const struct sample *sample, const char *type_name);

static inline uint64_t initial_of(const char *type_name)
{
    return UINT64_C(1) << (type_name[0] & 63);
}

/* A line for the event log. `subject` is a row's id, or empty. */
void sample_event(struct sample *sample, enum severity severity, const char *subject,
                  const char *format, ...) PRINTF_LIKE(4, 5);

/* `metric` is an index into the type's metrics. Setting an unchanged text allocates nothing. */
void entity_set_u64(struct entity *entity, size_t metric, uint64_t value);
void entity_set_gauge(struct entity *entity, size_t metric, double value);
void entity_set_text(struct entity *entity, size_t metric, const char *text);
void entity_set_bytes(struct entity *entity, size_t metric, const void *bytes, size_t length);
/* `reason` must last: a literal, `sysfs_reason` or `text_intern`. */
void entity_set_missing(struct entity *entity, size_t metric, const char *reason);
/* Every metric that is not constant. */
void entity_set_all_missing(struct entity *entity, const char *reason);
/* Call after a write or reprogramming. */
void entity_new_epoch(struct entity *entity);
