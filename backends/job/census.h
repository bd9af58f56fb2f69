/* The processes in sight, remembered from one listing to the next, so that a stranger is read once
 * and then only in its turn. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "backends/job/members.h"

enum standing {
    STANDING_UNJUDGED,
    STANDING_STRANGER,
    STANDING_IDLE, /* it would be a member if it were busy */
    STANDING_MEMBER,
};

struct resident {
    struct member process;
    enum standing standing;
    bool is_seen;
    bool has_turn;
    bool is_held; /* its stat stays open, as `fd` */
    int fd;
    bool is_new;      /* first read by this listing */
    bool is_due;      /* the next listing reads it, whatever its standing */
    uint64_t read_ns; /* 0 until it has been read */
    uint64_t span_ns; /* between its last two readings, in which the next two rose */
    uint64_t own_rise_ticks;
    uint64_t reaped_rise_ticks;
    uint64_t busy_ns; /* when it was last found busy, or 0 */
};

/* Zeroed, it is empty. */
struct census {
    struct resident *residents; /* by rising pid */
    size_t count;
    size_t sorted_count;
    size_t capacity;
    uint64_t last_pid; /* the latest that the kernel has given out; 0 if unknown */
    uint64_t read_ns;
    size_t stranger_turn;
    size_t idle_turn;
    size_t held_count;
    size_t most_held;
    uint64_t departed_ticks; /* all that the members which this listing lost were known to have */
    int fault;               /* an errno that hid a process from this listing, or 0 */
};

bool census_parse_stat(const char *text, struct member *process);
/* Returns 0 or an errno. `pid` is a number, or "self". */
int census_read_stat(const char *pid, struct member *process);

/* A listing is `census_begin`; perhaps `census_see` for each pid, and `census_sweep` if that was
 * all of them; and `census_read`. The first returns false if no process can have been born. */
bool census_begin(struct census *census);
void census_see(void *census, int32_t pid);
void census_see_all(struct census *census);
void census_sweep(struct census *census);
/* So that the next `census_read` also reads some that are no members. */
void census_give_turns(struct census *census);
void census_read(struct census *census, uint64_t now_ns);

struct resident *census_find(const struct census *census, int32_t pid);
void census_free(struct census *census);
