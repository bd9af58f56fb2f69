/* Codes one entity's time, epoch and values against a shadow of what was last coded for it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "codec/predict.h"
#include "codec/reasons.h"
#include "model/sample.h"

/* Most values never move, so what predicts one is made when it first does. */
struct slot {
    uint64_t bits;
    void *more;      /* a number's `struct track`; for an encoder, its copy of a text */
    uint16_t reason; /* 0 when measured, or from 1 in `value_coder.reasons` */
    uint8_t changes; /* a bit for each of the last messages */
    bool measured;   /* ever */
};

struct shadow {
    uint64_t serial; /* the entity's */
    uint64_t read_ns;
    uint32_t epoch;
    uint32_t revision; /* of the constants that a plain encoder has sent */
    struct track *lag; /* of `read_ns` behind the entity before; NULL until there is one */
    struct slot slots[];
};

/* What both ends have learnt since the last standalone message. Zeroed at that message. */
struct value_odds {
    struct track_odds integers, reals, times;
    odds changed[2][16][2];
    odds new_reason[3];
    odds same_reason, new_epoch, new_lag[2], byte_changed[4], new_length;
    uint16_t last_reason;
    bool last_changed, last_new_reason, last_new_lag;
};

struct value_coder {
    struct coder coder;
    struct value_odds chances;
    struct reasons reasons;
    struct buffer scratch;
};

/* `above` is the shadow of the entity before this one in its list, or NULL. An encoder's `entity`
 * is only read. */
void code_entity(struct value_coder *values, struct entity *entity, struct shadow *shadow,
                 const struct shadow *above);
