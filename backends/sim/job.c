/* The job as the kernel accounts for it: CPU time, memory by node, stalls and its cgroup. */
#include <inttypes.h>

#include "backends/sim/ranks.h"
#include "backends/sim/scenario.h"
#include "backends/sim/sim.h"
#include "backends/sim/vfs.h"

#define JOB_CGROUP "/sys/fs/cgroup/system.slice/slurmstepd.scope/job_%d"
#define NODE_DIRECTORY "/sys/devices/system/node/node%u"

enum {
    US_PER_TICK = 10000,
    NODE_KIB = 263724032,
    KERNEL_KIB = 3145728, /* on each node, as are the next two */
    CACHE_KIB = 9437184,
    JOB_KIB = 100663296, /* while every rank's pages are local */
};

/* The share of the first socket's ranks' pages that lie on the second. */
static const double astray_share[PHASE_COUNT] = {[PHASE_REMOTE_MEMORY] = 0.41};

static uint64_t count_steady(double per_s, uint64_t stream, double jitter)
{
    double rates[PHASE_COUNT];
    for (size_t phase = 0; phase < PHASE_COUNT; phase++)
        rates[phase] = per_s;
    return sim_count(rates, stream, jitter);
}

/* Each core's ticks fall at another moment. The first line is one that hwtop passes over. */
static int show_stat(struct buffer *out, const void *context, uint64_t unused)
{
    (void)unused;
    const struct sim_node *node = context;
    const unsigned cores = sim_rank_threads(node);
    buffer_add_text(out, "cpu  0 0 0 0 0 0 0 0 0 0\n");
    for (unsigned rank = 0; rank < node->gpu_count; rank++) {
        const struct sim_rank_time time = sim_rank_time(rank);
        for (unsigned core = 0; core < cores; core++) {
            const unsigned lead_us = US_PER_TICK * core / cores;
            SIM_ADD_NUMBERS(out, "cpu# # 0 # # 0 0 0 0 0 0\n", rank * cores + core,
                            (time.user_us + lead_us) / US_PER_TICK,
                            (time.kernel_us + lead_us) / US_PER_TICK,
                            (time.idle_us + lead_us) / US_PER_TICK);
        }
    }
    buffer_add_text(out, "intr 0\n");
    return 0;
}

/* Of the pages of the ranks on one socket, the share that lies on a node. */
static double share_on(unsigned rank_socket, unsigned numa_node)
{
    double astray = rank_socket == 0 ? sim_gauge(astray_share, sim_stream("astray", 0), 0) : 0;
    if (numa_node == rank_socket)
        return 1 - astray;
    return numa_node == 1 ? astray : 0;
}

static uint64_t job_kib(const struct sim_node *node, unsigned numa_node)
{
    double share = 0;
    for (unsigned socket = 0; socket < node->sockets; socket++)
        share += share_on(socket, numa_node);
    return (uint64_t)(share * JOB_KIB) / 4 * 4;
}

static int show_meminfo(struct buffer *out, const void *node, uint64_t id)
{
    uint64_t churn = count_steady(800, sim_stream("churn", id), 0.3) % 4096 * 4;
    uint64_t used = KERNEL_KIB + CACHE_KIB + job_kib(node, (unsigned)id) + churn;
    const struct {
        const char *label;
        uint64_t kib;
    } lines[] = {
        {"MemTotal:", NODE_KIB},
        {"MemFree:", NODE_KIB - used},
        {"MemUsed:", used},
        {"Active(file):", CACHE_KIB / 4},
        {"Inactive(file):", CACHE_KIB / 2},
        {"SReclaimable:", CACHE_KIB / 4},
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        buffer_printf(out, "Node %" PRIu64 " %-15s %8" PRIu64 " kB\n", id, lines[i].label,
                      lines[i].kib);
    return 0;
}

static int show_pressure(struct buffer *out, const void *name, uint64_t stalled_us_per_s)
{
    uint64_t total = count_steady((double)stalled_us_per_s, sim_stream(name, 0), 0.3);
    double average = (double)stalled_us_per_s / 1e4;
    buffer_printf(out,
                  "some avg10=%.2f avg60=%.2f avg300=%.2f total=%" PRIu64 "\n"
                  "full avg10=0.00 avg60=0.00 avg300=0.00 total=0\n",
                  average, average, average, total);
    return 0;
}

static int show_job_time(struct buffer *out, const void *context, uint64_t unused)
{
    (void)unused;
    const struct sim_node *node = context;
    uint64_t total_us = 0;
    for (unsigned rank = 0; rank < node->gpu_count; rank++)
        total_us +=
            (sim_rank_time(rank).user_us + sim_rank_time(rank).kernel_us) * sim_rank_threads(node);
    buffer_printf(out, "usage_usec %" PRIu64 "\n", total_us);
    return 0;
}

static int show_job_pages(struct buffer *out, const void *context, uint64_t unused)
{
    (void)unused;
    const struct sim_node *node = context;
    buffer_add_text(out, "anon");
    for (unsigned id = 0; id < node->sockets; id++)
        buffer_printf(out, " N%u=%" PRIu64, id, job_kib(node, id) * 1024);
    buffer_add_text(out, "\n");
    return 0;
}

static unsigned ranks_per_socket(const struct sim_node *node)
{
    return node->gpu_count / node->sockets;
}

static int show_rank_pages(struct buffer *out, const void *context, uint64_t rank)
{
    const struct sim_node *node = context;
    unsigned pages = JOB_KIB / 4 / ranks_per_socket(node);
    buffer_printf(out, "7f0000000000 default anon=%u dirty=%u", pages, pages);
    for (unsigned id = 0; id < node->sockets; id++) {
        double share = share_on(sim_gpu_socket(node, (unsigned)rank), id);
        if (share > 0)
            buffer_printf(out, " N%u=%.0f", id, share * pages);
    }
    buffer_add_text(out, " kernelpagesize_kB=4\n");
    return 0;
}

static void install_numa_node(const struct sim_node *node, unsigned id)
{
    struct buffer distances = {0};
    for (unsigned other = 0; other < node->sockets; other++)
        buffer_printf(&distances, "%s%d", other > 0 ? " " : "",
                      other == id                  ? 10
                      : node->cpu == SIM_EPYC_ZEN4 ? 32
                                                   : 21);
    sim_file(buffer_text(&distances), NODE_DIRECTORY "/distance", id);
    buffer_free(&distances);
    sim_live_file(show_meminfo, node, id, NODE_DIRECTORY "/meminfo", id);
    sim_file("numa_miss 0\nnuma_foreign 0", NODE_DIRECTORY "/numastat", id);
}

void sim_install_job(const struct sim_node *node)
{
    sim_live_file(show_stat, node, 0, "/proc/stat");
    sim_live_file(show_pressure, "cpu", 6000, "/proc/pressure/cpu");
    sim_live_file(show_pressure, "memory", 0, "/proc/pressure/memory");
    sim_live_file(show_pressure, "io", 1500, "/proc/pressure/io");
    for (unsigned id = 0; id < node->sockets; id++)
        install_numa_node(node, id);

    sim_file(sim_text("0-%u", node->sockets * node->cores_per_socket - 1),
             JOB_CGROUP "/cpuset.cpus.effective", SIM_JOB_ID);
    sim_file(sim_text("0-%u", node->sockets * node->cores_per_socket - 1),
             JOB_CGROUP "/cpuset.cpus", SIM_JOB_ID);
    sim_file(sim_text("0-%u", node->sockets - 1), JOB_CGROUP "/cpuset.mems.effective", SIM_JOB_ID);
    sim_live_file(show_job_time, node, 0, JOB_CGROUP "/cpu.stat", SIM_JOB_ID);
    sim_live_file(show_job_pages, node, 0, JOB_CGROUP "/memory.numa_stat", SIM_JOB_ID);
    for (unsigned rank = 0; rank < node->gpu_count; rank++) {
        unsigned pid = SIM_FIRST_RANK_PID + rank;
        sim_file(sim_text("%u", pid), JOB_CGROUP "/step_0/user/task_%u/cgroup.procs", SIM_JOB_ID,
                 rank);
        sim_install_rank(node, rank, JOB_KIB / ranks_per_socket(node));
        sim_live_file(show_rank_pages, node, rank, "/proc/%u/numa_maps", pid);
    }
}
