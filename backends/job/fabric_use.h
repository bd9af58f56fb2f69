/* Whether a process can send over the fabric, which a port's counters do not tell. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "os/sysfs.h"

/* It can if it holds an adapter open and may have peers on other nodes. Returns 0 or an errno. */
int fabric_use_read(int32_t pid, struct listing *listing, struct buffer *scratch, bool *can_send);
