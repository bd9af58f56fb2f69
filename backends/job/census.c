#include "backends/job/census.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "backends/node/lines.h"
#include "base/bounds.h"
#include "base/sort.h"
#include "base/text.h"
#include "os/os.h"
#include "os/sysfs.h"

enum {
    STRANGERS_PER_LISTING = 8,
    IDLE_PER_LISTING = 256,
    KERNEL_THREAD_FLAG = 0x00200000,
};

/* As proc(5) numbers them. */
enum stat_field {
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_MINOR_FAULTS = 10,
    STAT_MAJOR_FAULTS = 12,
    STAT_USER = 14,
    STAT_KERNEL = 15,
    STAT_CHILDREN_USER = 16,
    STAT_CHILDREN_KERNEL = 17,
    STAT_THREADS = 20,
    STAT_START = 22,
    STAT_RESIDENT = 24,
    STAT_LAST_CPU = 39,
};

/* `at` follows the resident pages. */
static uint32_t parse_last_cpu(const char *at)
{
    uint64_t cpu = 0;
    for (size_t field = STAT_RESIDENT + 1; at != NULL && field < STAT_LAST_CPU; field++)
        at = *at != '\0' ? strchr(at + 1, ' ') : NULL;
    return at != NULL && lines_take_number(&at, &cpu) ? (uint32_t)cpu : 0;
}

/* The name is not escaped: it may hold blanks, brackets and newlines. */
bool census_parse_stat(const char *text, struct member *process)
{
    const char *name = strchr(text, '(');
    const char *end = strrchr(text, ')');
    uint64_t pid = 0;
    uint64_t fields[STAT_RESIDENT + 1];
    if (name == NULL || end == NULL || end < name || end[1] != ' ' || end[2] == '\0' ||
        !lines_take_number(&text, &pid) || pid > INT32_MAX)
        return false;
    const char *at = end + strlen(") R");
    for (size_t field = STAT_PARENT; field <= STAT_RESIDENT; field++) {
        if (at[0] == ' ' && at[1] == '-')
            at += 2;
        if (!lines_take_number(&at, &fields[field]))
            return false;
    }
    *process = (struct member){
        .pid = (int32_t)pid,
        .parent_pid = (int32_t)(fields[STAT_PARENT] & INT32_MAX),
        .threads = (uint32_t)fields[STAT_THREADS],
        .state = end[2],
        .is_kernel_thread = (fields[STAT_FLAGS] & KERNEL_THREAD_FLAG) != 0,
        .start_ticks = fields[STAT_START],
        .user_ticks = fields[STAT_USER],
        .kernel_ticks = fields[STAT_KERNEL],
        .reaped_ticks = fields[STAT_CHILDREN_USER] + fields[STAT_CHILDREN_KERNEL],
        .minor_faults = fields[STAT_MINOR_FAULTS],
        .major_faults = fields[STAT_MAJOR_FAULTS],
        .resident_pages = fields[STAT_RESIDENT],
    };
    process->last_cpu = parse_last_cpu(at);
    text_copy(process->name, smaller(sizeof process->name, (size_t)(end - name)), name + 1);
    return true;
}

int census_read_stat(const char *pid, struct member *process)
{
    char text[1024];
    const int error = sysfs_text(text, sizeof text, "/proc/%s/stat", pid);
    return error != 0 || census_parse_stat(text, process) ? error : EBADMSG;
}

static int compare_pids(const void *a, const void *b)
{
    const int32_t first = ((const struct resident *)a)->process.pid;
    const int32_t second = ((const struct resident *)b)->process.pid;
    return (first > second) - (first < second);
}

struct resident *census_find(const struct census *census, int32_t pid)
{
    const struct resident key = {.process.pid = pid};
    if (census->sorted_count == 0)
        return NULL;
    return bsearch(&key, census->residents, census->sorted_count, sizeof key, compare_pids);
}

static uint64_t read_last_pid(void)
{
    char text[128];
    uint64_t pid = 0;
    const char *last =
        sysfs_text(text, sizeof text, "/proc/loadavg") == 0 ? strrchr(text, ' ') : NULL;
    return last != NULL && lines_take_number(&last, &pid) ? pid : 0;
}

bool census_begin(struct census *census)
{
    const uint64_t before = census->last_pid;
    const uint64_t last = census->last_pid = read_last_pid();
    census->fault = 0;
    census->departed_ticks = 0;
    for (size_t i = 0; i < census->count; i++) {
        struct resident *resident = &census->residents[i];
        const uint64_t pid = (uint64_t)resident->process.pid;
        /* Pids are given out in a circle, and one that has come round may be a new process's. */
        resident->is_due |=
            before <= last ? pid > before && pid <= last : pid > before || pid <= last;
        resident->is_seen = false;
    }
    return last == 0 || last != before;
}

void census_see(void *census, int32_t pid)
{
    struct census *self = census;
    struct resident *known = census_find(self, pid);
    if (known != NULL) {
        known->is_seen = true;
        return;
    }
    self->residents = grow_array(self->residents, &self->capacity, self->count + 1, sizeof *known);
    self->residents[self->count++] = (struct resident){.process.pid = pid, .is_seen = true};
}

static void see_entry(const char *name, void *census)
{
    uint64_t pid = 0;
    if (lines_take_number(&name, &pid) && *name == '\0' && pid <= INT32_MAX)
        census_see(census, (int32_t)pid);
}

void census_see_all(struct census *census)
{
    if (os->list("/proc", see_entry, census) != 0)
        census->fault = errno;
}

static void note_departure(struct census *census, const struct resident *resident)
{
    const struct member *process = &resident->process;
    if (resident->standing == STANDING_MEMBER)
        census->departed_ticks +=
            process->user_ticks + process->kernel_ticks + process->reaped_ticks;
}

static void let_go(struct census *census, struct resident *resident)
{
    if (resident->is_held)
        os->close(resident->fd);
    census->held_count -= resident->is_held;
    resident->is_held = false;
}

/* A process that moves between cgroups during a walk is seen twice. */
static void drop_unseen(struct census *census)
{
    size_t kept = 0;
    for (size_t i = 0; i < census->count; i++) {
        struct resident *resident = &census->residents[i];
        if (!resident->is_seen) {
            note_departure(census, resident);
            let_go(census, resident);
        } else if (kept == 0 || census->residents[kept - 1].process.pid != resident->process.pid) {
            census->residents[kept++] = *resident;
        }
    }
    census->count = census->sorted_count = kept;
}

static void sort_newcomers(struct census *census)
{
    for (size_t i = census->sorted_count; i < census->count; i++) {
        if (i > 0 && compare_pids(&census->residents[i - 1], &census->residents[i]) > 0) {
            sort_array(census->residents, census->count, sizeof *census->residents, compare_pids);
            break;
        }
    }
    census->sorted_count = census->count;
}

void census_sweep(struct census *census)
{
    sort_newcomers(census);
    drop_unseen(census);
}

static uint64_t rise(uint64_t now, uint64_t before)
{
    return now > before ? now - before : 0;
}

static void take_reading(struct census *census, struct resident *resident,
                         const struct member *process, uint64_t now_ns)
{
    const struct member *before = &resident->process;
    if (resident->read_ns == 0 || before->start_ticks != process->start_ticks) {
        note_departure(census, resident);
        /* One that is born now may yet start another program, or be moved to a job's cgroup. */
        *resident = (struct resident){.is_seen = true,
                                      .is_new = true,
                                      .is_due = census->read_ns != 0,
                                      .read_ns = census->read_ns};
    } else if (resident->standing == STANDING_STRANGER &&
               (resident->is_due || !text_equal(before->name, process->name))) {
        resident->standing = STANDING_UNJUDGED;
    }
    if (resident->read_ns != 0) {
        resident->span_ns = now_ns - resident->read_ns;
        resident->own_rise_ticks = rise(process->user_ticks + process->kernel_ticks,
                                        before->user_ticks + before->kernel_ticks);
        resident->reaped_rise_ticks = rise(process->reaped_ticks, before->reaped_ticks);
    }
    resident->is_due &= resident->is_new;
    resident->process = *process;
    resident->read_ns = now_ns;
}

/* A member is read at every tick, and to open its file costs as much as to read it. */
static bool read_held(struct census *census, struct resident *resident, struct member *process)
{
    char text[1024];
    if (resident->standing != STANDING_MEMBER)
        return false;
    if (!resident->is_held && census->held_count < census->most_held) {
        resident->is_held = sysfs_open(&resident->fd, "/proc/%d/stat", resident->process.pid) == 0;
        census->held_count += resident->is_held;
    }
    return resident->is_held && sysfs_reread_text(resident->fd, text, sizeof text) == 0 &&
           census_parse_stat(text, process) &&
           process->start_ticks == resident->process.start_ticks;
}

static int read_afresh(struct census *census, struct resident *resident, struct member *process)
{
    char pid[16];
    let_go(census, resident);
    text_format(pid, sizeof pid, "%d", resident->process.pid);
    return census_read_stat(pid, process);
}

static void read_resident(struct census *census, struct resident *resident, uint64_t now_ns)
{
    struct member process;
    const int error =
        read_held(census, resident, &process) ? 0 : read_afresh(census, resident, &process);
    if (error == 0) {
        process.pid = resident->process.pid;
        take_reading(census, resident, &process, now_ns);
    } else if (sysfs_is_fault(error)) {
        census->fault = error;
    } else if (error == EACCES || error == EPERM) {
        *resident = (struct resident){
            .process.pid = resident->process.pid, .standing = STANDING_STRANGER, .is_seen = true};
    } else {
        resident->is_seen = false;
    }
}

static void give_turns(struct census *census, enum standing standing, size_t *turn, size_t turns)
{
    for (size_t i = 0; i < census->count && turns > 0; i++) {
        *turn = (*turn + 1) % census->count;
        if (census->residents[*turn].standing == standing) {
            census->residents[*turn].has_turn = true;
            turns--;
        }
    }
}

void census_give_turns(struct census *census)
{
    /* In a fork storm the pids can come full circle unnoticed, so strangers get their turns too. */
    give_turns(census, STANDING_STRANGER, &census->stranger_turn, STRANGERS_PER_LISTING);
    give_turns(census, STANDING_IDLE, &census->idle_turn, IDLE_PER_LISTING);
}

void census_read(struct census *census, uint64_t now_ns)
{
    sort_newcomers(census);
    for (size_t i = 0; i < census->count; i++) {
        struct resident *resident = &census->residents[i];
        const bool is_read = resident->has_turn || resident->is_due ||
                             resident->standing == STANDING_MEMBER ||
                             resident->standing == STANDING_UNJUDGED;
        resident->is_seen = true;
        resident->is_new = resident->has_turn = false;
        resident->own_rise_ticks = resident->reaped_rise_ticks = 0;
        if (is_read)
            read_resident(census, resident, now_ns);
    }
    drop_unseen(census);
    census->read_ns = now_ns;
}

void census_free(struct census *census)
{
    for (size_t i = 0; i < census->count; i++)
        let_go(census, &census->residents[i]);
    free(census->residents);
    *census = (struct census){.most_held = census->most_held};
}
