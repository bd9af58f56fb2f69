#include "base/clock.h"

#include <time.h>

#include "base/text.h"

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

uint64_t clock_monotonic_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t clock_wall_ns(void)
{
    return read_clock(CLOCK_REALTIME);
}

double ns_to_seconds(uint64_t ns)
{
    return (double)ns / 1e9;
}

uint64_t seconds_to_ns(double seconds)
{
    if (!(seconds > 0))
        return 0;
    return seconds < 1e10 ? (uint64_t)(seconds * 1e9 + 0.5) : NEVER_NS;
}

void clock_format_utc(char *out, size_t size, uint64_t wall_ns)
{
    const time_t seconds = (time_t)(wall_ns / NS_PER_S);
    struct tm t = {0};
    gmtime_r(&seconds, &t);
    text_format(out, size, "%04d-%02d-%02dT%02d:%02d:%02d.%03uZ", t.tm_year + 1900, t.tm_mon + 1,
                t.tm_mday, t.tm_hour, t.tm_min, t.tm_sec,
                (unsigned)(wall_ns % NS_PER_S / NS_PER_MS));
}

void clock_format_local(char *out, size_t size, uint64_t wall_ns)
{
    const time_t seconds = (time_t)(wall_ns / NS_PER_S);
    struct tm t = {0};
    localtime_r(&seconds, &t);
    text_format(out, size, "%02d:%02d:%02d", t.tm_hour, t.tm_min, t.tm_sec);
}

uint64_t clock_cpu_ns(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

uint64_t clock_child_cpu_ns(pid_t pid)
{
    clockid_t clock;
    return pid > 0 && clock_getcpuclockid(pid, &clock) == 0 ? read_clock(clock) : 0;
}
