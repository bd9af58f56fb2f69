/* What hwtop and a worker say to each other. Both are one program, so structs travel as they are.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "model/backend.h"

enum {
    MESSAGE_MAX_BYTES = 32 << 20
};

enum message_type {
    MESSAGE_CONFIGURE, /* to the worker: the settings and the demand */
    MESSAGE_READ,      /* to the worker: take a sample; the elapsed time */
    MESSAGE_REGISTER,  /* both ways: a register_call */
    MESSAGE_SAMPLE,    /* a sample_head, then the encoded sample if the state is ok */
    MESSAGE_EVENT,     /* an event_message */
};

struct message {
    uint32_t type;
    uint32_t length;
    const uint8_t *bytes;
};

struct sample_head {
    uint32_t state;
    struct error why;
};

struct event_message {
    uint32_t severity;
    char subject[EVENT_NAME_SIZE];
    char text[EVENT_TEXT_SIZE];
};

enum register_step {
    REGISTER_DESCRIBE,
    REGISTER_READ,
    REGISTER_ASSESS,
    REGISTER_WRITE,
};

enum call_outcome {
    CALL_PENDING,
    CALL_DONE,
    CALL_REFUSED,      /* nothing was written */
    CALL_WRITE_FAILED, /* the driver reported an error */
    CALL_NO_READ_BACK, /* written, but not read */
    CALL_LOST,         /* the worker died or hung: the outcome is unknown */
};

struct register_call {
    uint64_t number;
    uint64_t elapsed_ns;
    uint32_t step;
    uint32_t outcome;
    char name[REGISTER_NAME_SIZE];
    struct register_info info;
    struct register_hazard hazard;
    uint64_t old_value;
    uint64_t new_value;
    uint64_t unchanged_mask; /* a write is refused if these bits no longer equal `old_value` */
    uint64_t value;          /* as read, or read back */
    struct error error;
};

/* `message_begin` returns the mark that `message_end` needs to fill in the length. */
size_t message_begin(struct buffer *out, enum message_type type);
void message_end(struct buffer *out, size_t mark);
void message_add(struct buffer *out, enum message_type type, const void *bytes, size_t length);

enum message_status {
    MESSAGE_WHOLE,
    MESSAGE_PARTIAL,
    MESSAGE_GARBLED,
};

/* Takes the message at `*offset` and moves past it. */
enum message_status message_next(const struct buffer *in, size_t *offset, struct message *message);

/* These check the length and terminate every text, since a vendor library shares the worker. */
bool message_to_head(const struct message *message, struct sample_head *head);
bool message_to_event(const struct message *message, struct event_message *event);
bool message_to_call(const struct message *message, struct register_call *call);

void configuration_encode(struct buffer *out, const struct settings *settings,
                          const struct demand *demand);
void configuration_decode(const struct message *message, struct settings *settings,
                          struct demand *demand);
