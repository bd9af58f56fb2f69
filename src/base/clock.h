#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)
#define NEVER_NS UINT64_MAX

/* This machine's clocks, for pacing. Backends read the time through the seam instead. */
uint64_t clock_monotonic_ns(void);
uint64_t clock_wall_ns(void);
uint64_t clock_cpu_ns(void);            /* this process has used so far */
uint64_t clock_child_cpu_ns(pid_t pid); /* until it is reaped */

double ns_to_seconds(uint64_t ns);
uint64_t seconds_to_ns(double seconds);

/* 2026-12-25T11:00:00.000Z, and 11:00:00 in the local zone. */
void clock_format_utc(char *out, size_t size, uint64_t wall_ns);
void clock_format_local(char *out, size_t size, uint64_t wall_ns);
