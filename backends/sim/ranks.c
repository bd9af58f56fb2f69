#include "backends/sim/ranks.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <string.h>
#include <unistd.h>

#include "backends/job/sampler.h"
#include "backends/sim/scenario.h"
#include "backends/sim/vfs.h"
#include "base/clock.h"

enum {
    US_PER_TICK = 10000,
    FIRST_WORKER_TID = 50000,
    SLOW_RANK = 3,    /* it has more to do than the others */
    WRITING_RANK = 0, /* it writes everyone's output, in small pieces */
    WRITE_BYTES = 4096,
    RING_PAGES = 4,
};

enum code {
    PROGRAM,
    MPI,
    OPENMP,
    GPU_RUNTIME,
    CODE_COUNT,
};

#define CODE_START(code) (UINT64_C(0x7f0000000000) + ((uint64_t)(code) << 24))

struct thread {
    unsigned rank;
    unsigned number; /* in its rank */
    unsigned tid;
    unsigned cpu;
    size_t data_bytes; /* of its ring; 0 until it is sampled */
    uint64_t period_us;
    uint64_t samples[CODE_COUNT];
};

struct rank {
    unsigned number;
    unsigned threads;
    uint64_t resident_kib;
};

static struct thread *threads; /* by CPU */
static size_t thread_count;
/* Each thread's samples are made just before hwtop takes them, so one ring serves them all. */
static struct perf_event_mmap_page *ring;

unsigned sim_rank_threads(const struct sim_node *node)
{
    return node->sockets * node->cores_per_socket / node->gpu_count;
}

/* Shares of the time. In each of the last three troubles, all wait for one. */
static const double user_share[ALL_PHASES] = {0.91, 0.94, 0.95, 0.93, 0.94, 0.92, 0.95, 0.95};
static const double waiting_share[ALL_PHASES] = {
    [PHASE_STREAMING] = 0.06,  [PHASE_REMOTE_MEMORY] = 0.09, [PHASE_HOT_CHA] = 0.07,
    [PHASE_CONGESTION] = 0.41, [PHASE_LINK_DOWN] = 0.12,     [PHASE_THROTTLED_GPU] = 0.38,
    [PHASE_IMBALANCE] = 0.56,  [PHASE_SLOW_STORAGE] = 0.70,
};
#define KERNEL_SHARE 0.02

static bool is_awaited(unsigned rank, enum sim_phase phase)
{
    return (phase == PHASE_THROTTLED_GPU && rank == SIM_THROTTLED_GPU) ||
           (phase == PHASE_IMBALANCE && rank == SLOW_RANK) ||
           (phase == PHASE_SLOW_STORAGE && rank == WRITING_RANK);
}

static struct sim_rank_time count_time(unsigned rank)
{
    double user[ALL_PHASES];
    double kernel[ALL_PHASES];
    double waiting[ALL_PHASES];
    double gpu[ALL_PHASES];
    for (enum sim_phase phase = 0; phase < ALL_PHASES; phase++) {
        const bool is_late = is_awaited(rank, phase);
        user[phase] = 1e6 * (is_late && phase == PHASE_SLOW_STORAGE ? 0.26 : user_share[phase]);
        kernel[phase] = 1e6 * KERNEL_SHARE;
        waiting[phase] = 1e6 * (is_late ? 0.02 : waiting_share[phase]);
        gpu[phase] = 1e6 * (is_late && phase == PHASE_THROTTLED_GPU ? 0.44 : 0.08);
    }
    struct sim_rank_time time = {
        .user_us = sim_job_count(user, sim_stream("user", rank), 0.005),
        .kernel_us = sim_job_count(kernel, sim_stream("kernel", rank), 0.1),
        .waiting_us = sim_job_count(waiting, sim_stream("waiting", rank), 0.05),
        .gpu_us = sim_job_count(gpu, sim_stream("gpu", rank), 0.05),
    };
    time.idle_us = sim_now_ns() / NS_PER_US - time.user_us - time.kernel_us;
    return time;
}

/* A rank's threads are read one after another, within a few microseconds. */
static struct {
    uint64_t at_ms;
    unsigned rank;
    struct sim_rank_time time;
} latest;

struct sim_rank_time sim_rank_time(unsigned rank)
{
    if (latest.at_ms != sim_now_ns() / NS_PER_MS || latest.rank != rank) {
        latest.at_ms = sim_now_ns() / NS_PER_MS;
        latest.rank = rank;
        latest.time = count_time(rank);
    }
    return latest.time;
}

static void add_samples(struct thread *thread, enum code code, uint64_t total_us)
{
    char *data = (char *)ring + getpagesize();
    const struct sampler_record record = {
        .type = PERF_RECORD_SAMPLE,
        .size = sizeof record,
        .address = CODE_START(code) + 0x1000,
        .stack_bytes = sizeof record.stack,
    };
    /* Each thread's timer has a phase of its own. */
    const uint64_t due =
        (total_us + thread->period_us * (thread->number % 8) / 8) / thread->period_us;
    for (; thread->samples[code] != 0 && thread->samples[code] < due &&
           ring->data_head + sizeof record < thread->data_bytes;
         thread->samples[code]++) {
        memcpy(data + ring->data_head, &record, sizeof record);
        ring->data_head += sizeof record;
    }
    thread->samples[code] = due;
}

/* The main thread calls MPI and the GPU's runtime, and meanwhile the others wait in OpenMP. */
static void fill_ring(struct thread *thread, struct sim_rank_time time)
{
    ring->data_head = ring->data_tail = 0;
    add_samples(thread, PROGRAM, time.user_us - time.waiting_us - time.gpu_us);
    if (thread->number > 0) {
        add_samples(thread, OPENMP, time.waiting_us + time.gpu_us);
        return;
    }
    add_samples(thread, MPI, time.waiting_us);
    add_samples(thread, GPU_RUNTIME, time.gpu_us);
}

/* hwtop reads this just before the ring, which is therefore filled here. */
static int show_schedstat(struct buffer *out, const void *context, uint64_t cpu)
{
    struct thread *thread = &threads[cpu];
    const struct sim_rank_time time = sim_rank_time(thread->rank);
    (void)context;
    if (thread->data_bytes > 0)
        fill_ring(thread, time);
    SIM_ADD_NUMBERS(out, "#000 # 1\n", time.user_us + time.kernel_us, time.kernel_us * 20);
    return 0;
}

static char state_of(const struct thread *thread)
{
    if (thread->rank != WRITING_RANK || sim_job_phase() != PHASE_SLOW_STORAGE)
        return 'R';
    return thread->number == 0 ? 'D' : 'S';
}

static void add_stat(struct buffer *out, const struct rank *rank, const struct thread *thread,
                     unsigned count)
{
    const struct sim_rank_time time = sim_rank_time(rank->number);
    SIM_ADD_NUMBERS(out, "# (solver) ", thread->tid);
    buffer_add_byte(out, (uint8_t)state_of(thread));
    SIM_ADD_NUMBERS(
        out, " 1 1 1 0 -1 0 # 0 0 0 # # 0 0 20 0 # 0 100 0 # 0 0 0 0 0 0 0 0 0 0 0 0 0 17 #\n",
        time.kernel_us * count / 2000, time.user_us * count / US_PER_TICK,
        time.kernel_us * count / US_PER_TICK, rank->threads, rank->resident_kib / 4, thread->cpu);
}

static int show_thread_stat(struct buffer *out, const void *rank, uint64_t cpu)
{
    add_stat(out, rank, &threads[cpu], 1);
    return 0;
}

static int show_process_stat(struct buffer *out, const void *context, uint64_t cpu)
{
    const struct rank *rank = context;
    add_stat(out, rank, &threads[cpu], rank->threads);
    return 0;
}

static int show_status(struct buffer *out, const void *context, uint64_t cpu)
{
    const struct rank *rank = context;
    const uint64_t first = cpu - threads[cpu].number;
    buffer_printf(out, "Name:\tsolver\nCpus_allowed_list:\t%" PRIu64 "-%" PRIu64 "\n", first,
                  first + rank->threads - 1);
    return 0;
}

static int show_wchan(struct buffer *out, const void *context, uint64_t cpu)
{
    const char state = state_of(&threads[cpu]);
    (void)context;
    buffer_add_text(out, state == 'R'   ? "0"
                         : state == 'D' ? "folio_wait_bit_common"
                                        : "futex_wait_queue");
    return 0;
}

static int show_io(struct buffer *out, const void *context, uint64_t rank)
{
    const double per_s[ALL_PHASES] = {[PHASE_SLOW_STORAGE] = rank == WRITING_RANK ? 18 : 0};
    const uint64_t calls = sim_job_count(per_s, sim_stream("writes", rank), 0);
    (void)context;
    buffer_printf(out, "rchar: 0\nwchar: %" PRIu64 "\nsyscr: 0\nsyscw: %" PRIu64 "\n",
                  calls * WRITE_BYTES, calls);
    return 0;
}

static int show_maps(struct buffer *out, const void *context, uint64_t unused)
{
    const struct sim_node *node = context;
    const char *const files[] = {
        [PROGRAM] = "/home/demo/solver",
        [MPI] = "/opt/mpi/lib/libmpi.so.12",
        [OPENMP] = "/usr/lib64/libgomp.so.1",
        [GPU_RUNTIME] =
            node->gpu == SIM_H100 ? "/usr/lib64/libcuda.so.1" : "/opt/rocm/lib/libamdhip64.so.6",
        [CODE_COUNT] = "/usr/lib64/ld-linux-x86-64.so.2",
    };
    (void)unused;
    for (size_t code = 0; code < COUNT_OF(files); code++)
        buffer_printf(out, "%" PRIx64 "-%" PRIx64 " r-xp 00000000 00:00 1 %s\n", CODE_START(code),
                      CODE_START(code) + 0x100000, files[code]);
    return 0;
}

static const struct sim_device event_device = {0};

static int open_event(struct perf_event_attr *attr, pid_t tid)
{
    for (size_t i = 0; i < thread_count; i++) {
        if (threads[i].tid == (unsigned)tid) {
            threads[i].period_us = attr->sample_period / NS_PER_US;
            return sim_descriptor(&event_device, &threads[i]);
        }
    }
    return sim_fail(ESRCH);
}

static void *map_ring(int fd, size_t size)
{
    struct thread *thread = sim_descriptor_context(fd, &event_device);
    const size_t ring_bytes = (1 + RING_PAGES) * (size_t)getpagesize();
    if (thread == NULL || size > ring_bytes) {
        sim_fail(EINVAL);
        return NULL;
    }
    if (ring == NULL)
        ring = sim_alloc(ring_bytes);
    thread->data_bytes = size - (size_t)getpagesize();
    memset(thread->samples, 0, sizeof thread->samples);
    fill_ring(thread, sim_rank_time(thread->rank));
    return ring;
}

static void install_thread(const struct rank *rank, unsigned number)
{
    const unsigned pid = SIM_FIRST_RANK_PID + rank->number;
    const unsigned cpu = rank->number * rank->threads + number;
    const unsigned tid = number == 0 ? pid : FIRST_WORKER_TID + cpu;
    threads[cpu] = (struct thread){.rank = rank->number, .number = number, .tid = tid, .cpu = cpu};
    sim_live_file(show_schedstat, NULL, cpu, "/proc/%u/task/%u/schedstat", pid, tid);
    sim_live_file(show_thread_stat, rank, cpu, "/proc/%u/task/%u/stat", pid, tid);
    sim_live_file(show_status, rank, cpu, "/proc/%u/task/%u/status", pid, tid);
    sim_live_file(show_wchan, NULL, cpu, "/proc/%u/task/%u/wchan", pid, tid);
}

void sim_install_rank(const struct sim_node *node, unsigned number, uint64_t resident_kib)
{
    static const struct sim_sampling sampling = {open_event, map_ring};
    static const char *const adapters[] = {[SIM_ARIES] = "/dev/kgni0",
                                           [SIM_INFINIBAND] = "/dev/infiniband/uverbs0",
                                           [SIM_SLINGSHOT] = "/dev/cxi0"};
    const unsigned pid = SIM_FIRST_RANK_PID + number;
    struct rank *rank = sim_alloc(sizeof *rank);
    *rank = (struct rank){number, sim_rank_threads(node), resident_kib};
    if (number == 0) {
        thread_count = (size_t)node->gpu_count * rank->threads;
        threads = sim_alloc(thread_count * sizeof *threads);
        latest.at_ms = 0;
        ring = NULL;
        sim_on_sampling(&sampling);
    }
    for (unsigned thread = 0; thread < rank->threads; thread++)
        install_thread(rank, thread);
    sim_live_file(show_process_stat, rank, (uint64_t)number * rank->threads, "/proc/%u/stat", pid);
    sim_live_file(show_io, NULL, number, "/proc/%u/io", pid);
    sim_live_file(show_maps, node, 0, "/proc/%u/maps", pid);
    sim_symlink(adapters[node->fabric], "/proc/%u/fd/4", pid);
    sim_file("pos:\t0\nflags:\t0100001\nmnt_id:\t52", "/proc/%u/fdinfo/3", pid);
    sim_symlink("../self/mountinfo", "/proc/%u/mountinfo", pid);
}
