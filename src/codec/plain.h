/* A sample's times, epochs and values as they are, for entities that both ends already have. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "codec/reasons.h"
#include "model/sample.h"

/* Each of a sample's entities in turn, and then `plain_finish`. */
void plain_write(const struct entity *entity, bool with_constants, struct reasons *reasons,
                 struct buffer *out);
void plain_finish(struct buffer *out);
/* False unless the bytes are exactly that. */
bool plain_read(struct sample *sample, struct reasons *reasons, const uint8_t *bytes,
                size_t length);
