/* A process's rank, from the variables that its launcher set. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `bytes` is as in /proc/PID/environ: NAME=VALUE, each ended by a NUL. */
bool rank_of_environment(const char *bytes, size_t length, uint32_t *rank);
/* Does the launcher say that all of the ranks run on this node? */
bool ranks_are_all_local(const char *bytes, size_t length);
/* hwtop's own, when a launcher starts one for each rank. */
bool rank_of_self(uint32_t *rank);
