/* Is the job running far from the devices that it uses? */
#include "base/text.h"
#include "views/overview/rules.h"
#include "views/overview/topology.h"

enum {
    JOB_FAR_FROM_GPU_RULE,
    JOB_FAR_FROM_NIC_RULE,
};

/* Above what daemons and file systems send on an idle node. */
static const double LEAST_TRAFFIC_BYTES_PER_S = 10e6;
static const double LEAST_BUSY_CPUS = 0.05;

/* clang-format off */
static const struct rule rules[] = {
    [JOB_FAR_FROM_GPU_RULE] = {.name = "job_far_from_gpu", .area = "gpu",
        .severity = SEVERITY_WARNING, .table = "gpu",
        .threshold = "job.far_distance",
        .advice = "Bind each rank to cores on its GPU's NUMA node: try srun --gpu-bind=closest "
                  "or --gres-flags=enforce-binding, or numactl --cpunodebind."},
    [JOB_FAR_FROM_NIC_RULE] = {.name = "job_far_from_nic", .area = "fabric",
        .severity = SEVERITY_WARNING, .table = "port",
        .threshold = "job.far_distance",
        .advice = "Every message crosses the link between sockets. Ask for cores on the "
                  "adapter's NUMA node, or bind the ranks that communicate most to it."},
};
/* clang-format on */

const struct row *pcie_row_of(const struct scene *scene, const struct row *device)
{
    const char *address = row_text(device, "pci");
    return address != NULL ? table_find(scene_table(scene, "pcie"), address) : NULL;
}

const char *row_title(const struct row *row)
{
    return row->label != NULL ? row->label : row->id;
}

static struct reading node_of(const struct scene *scene, const struct row *device)
{
    return row_number(pcie_row_of(scene, device), "numa_node");
}

/* The nearest of some devices. With one of unknown distance, nothing can be said. */
struct nearest {
    const struct row *device;
    double distance;
    bool is_unknown;
};

static void offer(struct nearest *nearest, const struct scene *scene, const struct entity *owner,
                  const struct row *device)
{
    struct reading distance = distance_to_node(scene->model, owner, node_of(scene, device));
    if (distance.missing != NULL)
        nearest->is_unknown = true;
    else if (nearest->device == NULL || distance.value < nearest->distance) {
        nearest->device = device;
        nearest->distance = distance.value;
    }
}

static bool is_far(const struct nearest *nearest, const struct scene *scene)
{
    return nearest->device != NULL && !nearest->is_unknown &&
           nearest->distance >= settings_number(scene->settings, "job.far_distance");
}

static void report_far(struct findings *findings, const struct scene *scene,
                       const struct entity *owner, const struct nearest *nearest,
                       const struct rule *rule)
{
    char nodes[LIST_SIZE];
    list_cpu_nodes(scene->model, owner, nodes);
    findings_report(findings, rule, nearest->device->id,
                    "%s %s runs on NUMA node %s, far from %s %s on node %.0f (distance %.0f, where "
                    "10 is local).",
                    owner == model_first(scene->model, "job") ? "Job" : "Process", owner->key,
                    nodes, rule == &rules[JOB_FAR_FROM_GPU_RULE] ? "its" : "the nearest port",
                    row_title(nearest->device), node_of(scene, nearest->device).value,
                    nearest->distance);
}

/* Runtimes often open every GPU, so a process is misplaced only if all of its GPUs are far. */
static void judge_process(struct findings *findings, const struct scene *scene,
                          const struct table *uses, double pid)
{
    char key[24];
    text_format(key, sizeof key, "%.0f", pid);
    const struct entity *process = model_find(scene->model, "job_process", key);
    struct nearest nearest = {0};
    for (size_t i = 0; process != NULL && i < uses->count; i++) {
        const char *gpu = row_text(uses->rows[i], "gpu");
        if (row_number(uses->rows[i], "pid").value == pid && gpu != NULL)
            offer(&nearest, scene, process, table_find(scene_table(scene, "gpu"), gpu));
    }
    if (is_far(&nearest, scene))
        report_far(findings, scene, process, &nearest, &rules[JOB_FAR_FROM_GPU_RULE]);
}

static void judge_gpus(struct findings *findings, const struct scene *scene,
                       const struct entity *job)
{
    const struct table *gpus = scene_table(scene, "gpu");
    bool reported = false;
    for (size_t i = 0; gpus != NULL && i < gpus->count; i++) {
        struct nearest nearest = {0};
        if (gpus->rows[i]->in_job)
            offer(&nearest, scene, job, gpus->rows[i]);
        if (is_far(&nearest, scene)) {
            report_far(findings, scene, job, &nearest, &rules[JOB_FAR_FROM_GPU_RULE]);
            reported = true;
        }
    }
    /* A job that spans the sockets can still bind its ranks to the wrong ones. */
    const struct table *uses = scene_table(scene, "gpu_process");
    for (size_t i = 0; !reported && uses != NULL && i < uses->count; i++)
        judge_process(findings, scene, uses, row_number(uses->rows[i], "pid").value);
}

bool is_usable_port(const struct row *port)
{
    const char *state = row_text(port, "state");
    return row_number(port, "local").value != 0 && (state == NULL || text_equal(state, "up"));
}

static bool carries_traffic(const struct row *port)
{
    const struct reading bytes_per_s =
        reading_add(row_number(port, "tx_bytes_per_s"), row_number(port, "rx_bytes_per_s"));
    return bytes_per_s.missing == NULL && bytes_per_s.value >= LEAST_TRAFFIC_BYTES_PER_S;
}

/* A port cannot tell whose its traffic is. Older recordings do not say if the job can send. */
static bool may_be_sender(const struct entity *job)
{
    const struct reading busy_cpus = reading_scale(entity_rate(job, "cpu_time"), 1e-9);
    if (busy_cpus.missing == NULL && busy_cpus.value < LEAST_BUSY_CPUS)
        return false;
    return !entity_declares(job, "can_send") || entity_word(job, "can_send").bits != 0;
}

static void judge_ports(struct findings *findings, const struct scene *scene,
                        const struct entity *job)
{
    const struct table *ports = scene_table(scene, "port");
    struct nearest nearest = {0};
    bool has_traffic = false;
    for (size_t i = 0; ports != NULL && i < ports->count; i++) {
        if (is_usable_port(ports->rows[i])) {
            offer(&nearest, scene, job, ports->rows[i]);
            has_traffic |= carries_traffic(ports->rows[i]);
        }
    }
    if (has_traffic && may_be_sender(job) && is_far(&nearest, scene))
        report_far(findings, scene, job, &nearest, &rules[JOB_FAR_FROM_NIC_RULE]);
}

static void judge(struct findings *findings, const struct scene *scene)
{
    const struct entity *job = model_first(scene->model, "job");
    if (model_job(scene->model) == NULL)
        return;
    judge_gpus(findings, scene, job);
    judge_ports(findings, scene, job);
}

const struct judge locality_judge = {JUDGE_RULES(rules), .run = judge};
