#include "load/exercise.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/files.h"
#include "base/text.h"
#include "load/load.h"
#include "model/units.h"
#include "os/sysfs.h"

#define NODES "/sys/devices/system/node"

enum {
    MIB = 1 << 20,
    FAULT_BYTES = 16 * MIB,
    LEAST_BYTES = 128 * MIB,
};

static const struct {
    const char *name;
    const char *work;
} kinds[] = {
    [EXERCISE_FAULTS] = {"page-faults", "touch and drop the pages of"},
    [EXERCISE_STREAM] = {"stream", "read line after line of"},
    [EXERCISE_CHASE] = {"chase", "read scattered lines, one at a time, of"},
    [EXERCISE_REMOTE] = {"remote", "read, on another NUMA node,"},
    [EXERCISE_HOT_LINE] = {"hot-line", "fight over one cache line"},
};

static bool check_cpus(const char *text, struct error *error)
{
    struct id_set cpus;
    return parse_id_list(text, &cpus) || fail(error, "'%s' is no list of CPUs like 2-5,8", text);
}

const struct setting exercise_settings[] = {
    {.name = "load.kind",
     .type = SETTING_CHOICE,
     .fallback = "page-faults",
     .choices = "page-faults stream chase remote hot-line",
     .help = "The load that the key L starts and stops, to show how a counter reacts."},
    {.name = "load.cpus",
     .check = check_cpus,
     .example = "2-5",
     .help = "The CPUs that it runs on. By default hwtop's last, and for hot-line also its first."},
    {0},
};

static bool read_set(const char *path, struct id_set *set)
{
    char text[4096];
    return sysfs_text(text, sizeof text, "%s", path) == 0 && parse_id_list(text, set);
}

static void name_default_cpus(enum exercise_kind kind, char *out, size_t size)
{
    cpu_set_t allowed[ID_SET_SIZE / CPU_SETSIZE] = {0};
    size_t first = ID_SET_SIZE;
    size_t last = 0;
    sched_getaffinity(0, sizeof allowed, allowed);
    for (size_t cpu = 0; cpu < ID_SET_SIZE; cpu++) {
        if (CPU_ISSET_S(cpu, sizeof allowed, allowed)) {
            first = smaller(first, cpu);
            last = cpu;
        }
    }
    if (kind == EXERCISE_HOT_LINE && first < last)
        text_format(out, size, "%zu,%zu", first, last);
    else
        text_format(out, size, "%zu", last);
}

static bool check_machine(const struct exercise *exercise, struct error *error)
{
    struct id_set present;
    const bool is_known = read_set("/sys/devices/system/cpu/online", &present);
    for (size_t cpu = 0; is_known && cpu < ID_SET_SIZE; cpu++) {
        if (id_set_has(&exercise->cpus, cpu) && !id_set_has(&present, cpu))
            return fail(error, "CPU %zu is not online", cpu);
    }
    if (exercise->kind == EXERCISE_HOT_LINE && id_set_count(&exercise->cpus) < 2)
        return fail(error, "hot-line needs two CPUs or more, best on different sockets");
    if (exercise->kind == EXERCISE_REMOTE &&
        (!read_set(NODES "/has_memory", &present) || id_set_count(&present) < 2))
        return fail(error, "remote needs a second NUMA node, and this machine has none");
    return true;
}

/* Together the CPUs read far more than the caches hold. */
static bool choose_size(struct exercise *exercise, struct error *error)
{
    const size_t count = id_set_count(&exercise->cpus);
    size_t bytes = exercise->kind == EXERCISE_HOT_LINE ? 0 : FAULT_BYTES;
    if (exercise->kind != EXERCISE_FAULTS && exercise->kind != EXERCISE_HOT_LINE) {
        if (!load_choose_size(&bytes, error))
            return false;
        for (size_t shares = 2; shares <= count && bytes > LEAST_BYTES; shares *= 2)
            bytes /= 2;
    }
    exercise->bytes_per_cpu = bytes;
    return load_fits(bytes * count, error);
}

bool exercise_plan(struct exercise *exercise, const struct settings *settings, struct error *error)
{
    char cpus[96];
    *exercise = (struct exercise){0};
    while (!settings_is(settings, "load.kind", kinds[exercise->kind].name))
        exercise->kind++;
    name_default_cpus(exercise->kind, cpus, sizeof cpus);
    const char *list =
        settings_is(settings, "load.cpus", "") ? cpus : settings_text(settings, "load.cpus");
    parse_id_list(list, &exercise->cpus);
    if (!check_machine(exercise, error) || !choose_size(exercise, error))
        return false;

    const bool is_several = id_set_count(&exercise->cpus) > 1;
    text_copy(exercise->name, sizeof exercise->name, kinds[exercise->kind].name);
    text_format(exercise->description, sizeof exercise->description, "CPU%s %.96s will %s",
                is_several ? "s" : "", list, kinds[exercise->kind].work);
    if (exercise->bytes_per_cpu > 0)
        text_append(exercise->description, sizeof exercise->description, " %s%s",
                    UNIT_STRING(UNIT_BYTES, (double)exercise->bytes_per_cpu),
                    is_several ? " each" : "");
    return true;
}

static _Noreturn void give_up(const char *what, size_t cpu)
{
    fprintf(stderr, "cannot %s CPU %zu: %s\n", what, cpu, strerror(errno));
    _exit(1);
}

/* The node halfway round the list lies on another socket, also where a socket has several. */
static void bind_far_from(size_t cpu)
{
    struct id_set nodes = {0};
    struct id_set far = {0};
    size_t ids[ID_SET_SIZE / 8];
    size_t count = 0;
    size_t own = 0;
    read_set(NODES "/has_memory", &nodes);
    for (size_t node = 0; node < COUNT_OF(ids); node++) {
        if (!id_set_has(&nodes, node))
            continue;
        own = sysfs_exists(NODES "/node%zu/cpu%zu", node, cpu) ? count : own;
        ids[count++] = node;
    }
    const size_t node = count > 0 ? ids[(own + count / 2) % count] : 0;
    far.words[node / 64] = UINT64_C(1) << node % 64;
    if (syscall(SYS_set_mempolicy, MPOL_BIND, far.words, COUNT_OF(ids)) != 0)
        give_up("take remote memory for", cpu);
}

static _Noreturn void fault_for_ever(uint8_t *buffer, size_t bytes)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    madvise(buffer, bytes, MADV_NOHUGEPAGE);
    for (;;) {
        for (size_t at = 0; at < bytes; at += page)
            ((volatile uint8_t *)buffer)[at] = 1;
        madvise(buffer, bytes, MADV_DONTNEED);
    }
}

static _Noreturn void work_on(size_t cpu, const struct exercise *exercise,
                              _Atomic uint64_t *hot_line)
{
    const size_t bytes = exercise->bytes_per_cpu;
    cpu_set_t sets[ID_SET_SIZE / CPU_SETSIZE] = {0};
    CPU_SET_S(cpu, sizeof sets, sets);
    if (sched_setaffinity(0, sizeof sets, sets) != 0)
        give_up("run on", cpu);
    while (exercise->kind == EXERCISE_HOT_LINE)
        *hot_line += 1;
    if (exercise->kind == EXERCISE_REMOTE)
        bind_far_from(cpu);

    uint8_t *buffer = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (buffer == MAP_FAILED)
        give_up("get memory for", cpu);
    if (exercise->kind == EXERCISE_FAULTS)
        fault_for_ever(buffer, bytes);
    load_fill(buffer, bytes);
    for (size_t line = 0;;)
        line = load_read_batch(buffer, bytes, line, exercise->kind == EXERCISE_CHASE);
}

/* Where memory runs out, the kernel is to kill the load and not the job. */
static void offer_to_be_killed(void)
{
    const int fd = open("/proc/self/oom_score_adj", O_WRONLY);
    file_write_all(fd, "1000", strlen("1000"));
    close(fd);
}

/* A process for each CPU. When one ends, so does this one, and the kernel kills the rest. */
static void run(struct channel channel, void *context)
{
    const struct exercise *exercise = context;
    const pid_t parent = getpid();
    _Atomic uint64_t *hot_line =
        mmap(NULL, sizeof *hot_line, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    (void)channel;
    offer_to_be_killed();
    for (size_t cpu = 0; cpu < ID_SET_SIZE; cpu++) {
        if (!id_set_has(&exercise->cpus, cpu))
            continue;
        const pid_t pid = hot_line != MAP_FAILED ? fork() : -1;
        if (pid < 0)
            give_up("start a process for", cpu);
        if (pid > 0)
            continue;
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent)
            _exit(1);
        work_on(cpu, exercise, hot_line);
    }
    wait(NULL);
}

bool exercise_start(struct child *child, struct exercise *exercise, struct error *error)
{
    return child_start(child, "load", run, exercise, error);
}
