#include "load/load.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "os/sysfs.h"

enum {
    MIB = 1 << 20,
    LEAST_BYTES = 512 * MIB,
    BATCH_LINES = 4096,
    FILL_PATIENCE_MS = 60000,
};

/* Shared by both processes. */
struct load_dials {
    size_t bytes;
    enum load_mode mode;
    uint64_t lines;
};

/* The number of KiB after `key`, as bytes; 0 when unknown. */
static size_t bytes_in(const char *path, const char *key)
{
    char text[1024];
    const char *at = sysfs_text(text, sizeof text, "%s", path) == 0 ? strstr(text, key) : NULL;
    return at != NULL ? (size_t)strtoull(at + strlen(key), NULL, 10) * 1024 : 0;
}

static size_t spare_bytes(void)
{
    const size_t available = bytes_in("/proc/meminfo", "MemAvailable:");
    return available != 0 ? available : bytes_in("/proc/meminfo", "MemFree:");
}

bool load_fits(size_t bytes, struct error *error)
{
    const size_t spare = spare_bytes();
    return bytes <= spare / 2 ||
           fail(error, "the load needs %zu MiB, over half of the %zu MiB that are available",
                bytes / MIB, spare / MIB);
}

bool load_choose_size(size_t *bytes, struct error *error)
{
    const size_t cache = bytes_in("/sys/devices/system/cpu/cpu0/cache/index3/size", "");
    const size_t spare = spare_bytes();
    *bytes = LEAST_BYTES;
    while (*bytes / 8 < cache && *bytes <= spare)
        *bytes *= 2;
    return load_fits(*bytes, error);
}

void load_fill(uint8_t *buffer, size_t bytes)
{
    madvise(buffer, bytes, MADV_HUGEPAGE);
    memset(buffer, 1, bytes);
}

size_t load_read_batch(const volatile uint8_t *buffer, size_t bytes, size_t line, bool chases)
{
    const size_t mask = bytes / LOAD_LINE_BYTES - 1;
    for (size_t i = 0; i < BATCH_LINES; i++) {
        const size_t one = buffer[line * LOAD_LINE_BYTES];
        /* A generator of full period: no line comes again before all the others have. */
        if (chases)
            line = (line * 1664525 + 1013904222 + one) & mask;
        else
            line = (line + 1) & mask;
    }
    return line;
}

static void stay_on_this_cpu(void)
{
    const int cpu = sched_getcpu();
    cpu_set_t set;
    CPU_ZERO(&set);
    if (cpu >= 0 && cpu < CPU_SETSIZE) {
        CPU_SET((size_t)cpu, &set);
        sched_setaffinity(0, sizeof set, &set);
    }
}

static void run_load(struct channel channel, void *context)
{
    struct load_dials *dials = context;
    stay_on_this_cpu();
    uint8_t *buffer =
        mmap(NULL, dials->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffer == MAP_FAILED)
        return;
    load_fill(buffer, dials->bytes);
    if (write(channel.answers, "", 1) != 1)
        return;
    for (size_t line = 0;;) {
        const enum load_mode mode = __atomic_load_n(&dials->mode, __ATOMIC_RELAXED);
        if (mode == LOAD_REST) {
            poll(NULL, 0, 5);
            continue;
        }
        line = load_read_batch(buffer, dials->bytes, line, mode == LOAD_CHASE);
        __atomic_fetch_add(&dials->lines, BATCH_LINES, __ATOMIC_RELAXED);
    }
}

bool load_start(struct load *load, size_t bytes, struct error *error)
{
    *load = (struct load){.child = NO_CHILD};
    void *shared =
        mmap(NULL, sizeof *load->dials, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return fail(error, "cannot start the load: %s", strerror(errno));
    load->dials = shared;
    load->dials->bytes = bytes;
    if (!child_start(&load->child, "load", run_load, load->dials, error))
        return false;
    char ready;
    struct pollfd answer = {.fd = load->child.channel.answers, .events = POLLIN};
    if (poll(&answer, 1, FILL_PATIENCE_MS) <= 0 || read(answer.fd, &ready, 1) != 1)
        return fail(error, "the load could not fill %zu MiB; is memory limited here?", bytes / MIB);
    return true;
}

void load_set_mode(struct load *load, enum load_mode mode)
{
    __atomic_store_n(&load->dials->mode, mode, __ATOMIC_RELAXED);
}

uint64_t load_lines(const struct load *load)
{
    return __atomic_load_n(&load->dials->lines, __ATOMIC_RELAXED);
}

void load_stop(struct load *load)
{
    if (load->dials == NULL)
        return;
    child_kill(&load->child);
    child_await(&load->child, clock_monotonic_ns() + 5 * NS_PER_S);
    child_close(&load->child);
    munmap(load->dials, sizeof *load->dials);
    load->dials = NULL;
}
