/* amdgpu's binary gpu_metrics against its hwmon files. The source publishes whichever it finds
 * first, so this reads both: a wrong layout or unit shows as a disagreement. */
#include <math.h>

#include "backends/gpu/metrics.h"
#include "base/files.h"
#include "base/text.h"
#include "doctor/checks.h"
#include "os/sysfs.h"
#include "worker/child.h"

#define DEVICE "/sys/bus/pci/devices/%s"

static const struct sensor {
    const char *name;
    const char *file;
    enum metrics_member member;
    bool is_power;
} sensors[] = {
    {"edge", "temp1_input", METRICS_temperature_edge, false},
    {"edge", "temp1_input", METRICS_temperature_gfx, false},
    {"junction", "temp2_input", METRICS_temperature_hotspot, false},
    {"memory", "temp3_input", METRICS_temperature_mem, false},
    {"power", "power1_average", METRICS_average_socket_power, true},
    {"power", "power1_input", METRICS_curr_socket_power, true},
};

/* An APU's table counts in 0.01 °C, and its power in a unit that depends on the firmware. */
static void compare(struct check *check, const struct metrics *table, const struct sensor *sensor,
                    const char *address, const char *hwmon)
{
    const bool is_apu = table->layout.format >= 2;
    uint64_t tabled = 0;
    uint64_t filed = 0;
    if ((is_apu && sensor->is_power) || !metrics_get(table, sensor->member, 0, &tabled) ||
        sysfs_u64(&filed, DEVICE "/hwmon/%s/%s", address, hwmon, sensor->file) != 0 ||
        (tabled == 0 && filed == 0))
        return;
    const double x = (double)tabled / (is_apu ? 100 : 1);
    const double y = (double)filed / (sensor->is_power ? 1e6 : 1e3);
    const bool is_near = fabs(x - y) <= (sensor->is_power ? 10 + 0.25 * fmax(x, y) : 5);
    const bool is_first = check->verdict == VERDICT_NOT_POSSIBLE;
    if (is_first)
        text_format(check->detail, sizeof check->detail,
                    "table %u.%u and hwmon:", table->layout.format, table->layout.content);
    text_append(check->detail, sizeof check->detail, "%s %s %.0f %s %.0f %s", is_first ? "" : ",",
                sensor->name, x, is_near ? "and" : "BUT", y, sensor->is_power ? "W" : "C");
    check->verdict = verdict_of(is_near && check->verdict != VERDICT_FAIL);
}

static void read_both(struct channel channel, void *context)
{
    const char *address = context;
    struct buffer bytes = {0};
    struct listing hwmons = {0};
    struct metrics table = {0};
    const int failure = sysfs_slurp(&bytes, DEVICE "/gpu_metrics", address);
    const char *problem = failure != 0
                              ? sysfs_reason(failure)
                              : metrics_parse(&table, (const uint8_t *)bytes.data, bytes.length);
    struct check check = {.detail = "gpu_metrics and hwmon have no figure in common"};
    if (problem != NULL)
        text_format(check.detail, sizeof check.detail, "gpu_metrics: %s", problem);
    else if (sysfs_list(&hwmons, DEVICE "/hwmon", address) == 0 && hwmons.count > 0)
        for (size_t i = 0; i < COUNT_OF(sensors); i++)
            compare(&check, &table, &sensors[i], address, hwmons.names[0]);
    file_write_all(channel.answers, &check, sizeof check);
    listing_free(&hwmons);
    buffer_free(&bytes);
}

/* False when the driver hung or the reader died. */
static bool read_apart(struct check *check, char *address, double patience_s)
{
    struct child child;
    struct error error;
    if (!child_start(&child, "sensors", read_both, address, &error))
        return false;
    return child_take_answer(&child, check, sizeof *check, (int)fmin(patience_s * 1e3, 1e6));
}

/* It reads the devices itself, in a process that can be given up, so only a failure is repeated. */
static void check_gpu_sensors(struct checks *checks, const struct board *board)
{
    static const char name[] = "gpu_sensors";
    if (checks_have(checks, name) && !checks_have_failure(checks, name))
        return;
    const double patience_s = settings_number(board->settings, "general.hang_timeout");
    const char *trouble = NULL;
    MODEL_EACH (gpu, board->model, "gpu") {
        const struct source *source = entity_source(gpu);
        if (!text_equal(source->name, "amdgpu"))
            continue;
        const char *why = source->state != SOURCE_OK ? source->reason : entity_text(gpu, "state");
        struct check check = {0};
        if (why == NULL && trouble == NULL && !read_apart(&check, gpu->key, patience_s))
            trouble = "the driver does not answer";
        if (why != NULL || trouble != NULL)
            checks_add(checks, name, gpu->key, VERDICT_NOT_POSSIBLE, "%s",
                       why != NULL ? why : trouble);
        else
            checks_add(checks, name, gpu->key, check.verdict, "%s", check.detail);
    }
}

const struct hardware_check gpu_sensors_check = {
    .name = "gpu_sensors",
    .if_none = "no GPU is being read through amdgpu",
    .compare = check_gpu_sensors,
};
