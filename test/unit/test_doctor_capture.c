/* Captures: the round trip, what they leave out, and sources that misbehave. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "capture/capture.h"
#include "capture/policy.h"
#include "os/os.h"
#include "os/sysfs.h"
#include "test/support/capture_player.h"
#include "test/support/check.h"

/* Frees the rig. */
static struct capture take(struct rig *rig, const struct backend *const *backends)
{
    struct capture capture = {0};
    struct error error;
    assert_true(capture_take(&capture, &rig->board, backends, &error));
    rig_free(rig);
    return capture;
}

static struct playback play_exactly(const struct capture *capture)
{
    struct playback playback;
    struct error error;
    if (capture->undeclared.length > 0)
        fail_msg("declare these in their drivers' capture policies:\n%s", capture->undeclared.data);
    if (!capture_play(&playback, buffer_text(&capture->text), &error))
        fail_msg("%s", error.text);
    assert_string_equal(buffer_text(&playback.notes), "");
    assert_int_equal(playback.sources_cut, 0);
    return playback;
}

static void each_demo_node_plays_back_as_it_ran(void **state)
{
    static const char *const nodes[] = {"xc", "granite", "epyc"};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        struct rig *rig = rig_demo(nodes[i], NULL);
        rig_show(rig, "job_process");
        rig_show(rig, "pcie");
        rig_tick(rig, 0);
        rig_tick(rig, 0.5);
        rig_tick(rig, 0.5);
        const double latency_ns = rig_number(rig, "socket", "s0", "latency_ns");
        const double memory = rig_number(rig, "gpu", "0000:18:00.0", "mem_total_bytes");
        const size_t functions = rig_table(rig, "pcie")->count;
        const char *const secrets[] = {
            text_intern(rig->model.host),
            "c2-0c0s7", /* the blade of the XC node */
            text_intern(row_text(rig_row(rig, "gpu", "0000:18:00.0"), "uuid") + strlen("GPU-")),
            text_intern(row_text(rig_table(rig, "gpu_process")->rows[0], "user")),
            text_intern(row_text(rig_table(rig, "job_process")->rows[0], "command")),
        };
        rig_free(rig);

        struct capture capture = take(rig_demo(nodes[i], NULL), backend_registry);
        struct playback playback = play_exactly(&capture);
        assert_true(playback.values_compared > 3000);
        assert_near(rig_number(playback.rig, "socket", "s0", "latency_ns"), latency_ns, 0.1);
        assert_near(rig_number(playback.rig, "gpu", "0000:18:00.0", "mem_total_bytes"), memory, 0);
        assert_int_equal(rig_table(playback.rig, "pcie")->count, functions);
        for (size_t k = 0; k < COUNT_OF(secrets); k++)
            assert_null(strstr(capture.text.data, secrets[k]));
        /* The saved samples are packed, so they are searched as tables. */
        assert_null(row_text(rig_row(playback.rig, "gpu", "0000:18:00.0"), "uuid"));
        const struct row *process = rig_table(playback.rig, "gpu_process")->rows[0];
        assert_string_equal(row_text(process, "user"), "user");
        assert_string_equal(row_text(process, "command"), "process");
        assert_string_equal(row_text(rig_table(playback.rig, "job_process")->rows[0], "command"),
                            "process");
        playback_free(&playback);
        capture_free(&capture);
    }
}

static void this_machine_plays_back_as_it_ran(void **state)
{
    (void)state;
    struct listing functions = {0};
    sysfs_list(&functions, "/sys/bus/pci/devices");
    struct capture capture = take(rig_new("general.hang_timeout=60"), backend_registry);
    struct playback playback = play_exactly(&capture);
    assert_true(playback.values_compared > 0);
    assert_int_equal(rig_table(playback.rig, "pcie")->count, functions.count);
    listing_free(&functions);
    playback_free(&playback);
    capture_free(&capture);
}

static void a_changed_or_damaged_capture_is_noticed(void **state)
{
    (void)state;
    struct capture capture = take(rig_demo("xc", NULL), backend_registry);
    struct playback playback;
    struct error error;
    static const char call[] = "call read /sys/class/drm/card1/device/gpu_busy_percent 0x0 0 ";
    char *line = strstr(capture.text.data, call);
    assert_non_null(line);
    line[strlen(call)] = '0';
    assert_true(capture_play(&playback, capture.text.data, &error));
    assert_contains(buffer_text(&playback.notes), "gpu_value 0000:18:00.0/500: number differs");
    playback_free(&playback);

    buffer_resize(&capture.text, capture.text.length / 2);
    const char *const cases[][2] = {
        {capture.text.data, "its end is missing"},
        {"hwtop-capture 2\ncomplete\n", "does not start with"},
        {"hwtop-capture 1\nsource node calls\ntick 0\ncall open %G 0 0 %\ncomplete\n", "line 4"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(capture_play(&playback, cases[i][0], &error));
        assert_contains(error.text, cases[i][1]);
        playback_free(&playback);
    }
    capture_free(&capture);
}

static const struct safe_paths the_trouble[] = {{"/before/the", .names = "trouble"}, {0}};
static const struct capture_policy little = {.paths = {the_trouble}};

static enum source_state open_nothing(const struct driver_context *context, void **state,
                                      struct error *why)
{
    (void)context, (void)state, (void)why;
    sysfs_exists("/before/the/trouble");
    return SOURCE_OK;
}

static enum source_state crash(void *state, struct error *why)
{
    (void)state, (void)why;
    raise(SIGKILL);
    return SOURCE_OK;
}

static enum source_state hang(void *state, struct error *why)
{
    (void)state, (void)why;
    pause();
    return SOURCE_OK;
}

static struct capture take_drivers(struct rig *rig, const struct driver *const *drivers)
{
    const struct backend backend = {.name = "test", .drivers = drivers};
    return take(rig, (const struct backend *const[]){&backend, NULL});
}

static void a_crash_or_a_hang_costs_only_the_rest_of_that_source(void **state)
{
    (void)state;
    const struct driver crashing = {
        .name = "ports", .open = open_nothing, .sample = crash, .capture = &little};
    const struct driver hanging = {
        .name = "iio", .open = open_nothing, .sample = hang, .capture = &little};
    struct capture capture = take_drivers(
        rig_demo("xc", "general.hang_timeout=2"),
        (const struct driver *const[]){&crashing, &hanging, backend_registry[0]->drivers[0], NULL});
    assert_contains(capture.summary.data, "ports        was killed by signal 9");
    assert_contains(capture.summary.data, "iio          hung");
    assert_contains(capture.text.data, "call access /before/the/trouble");
    struct playback playback;
    struct error error;
    assert_true(capture_play(&playback, capture.text.data, &error));
    assert_int_equal(playback.sources_cut, 2);
    assert_true(rig_number(playback.rig, "socket", "s0", "latency_ns") > 0);
    playback_free(&playback);
    capture_free(&capture);
}

#define CARD "/sys/class/drm/card0/device"
#define FUNCTION "/sys/bus/pci/devices/0000:01:00.0"
#define KFD_NODE "/sys/class/kfd/kfd/topology/nodes/1"

static const char *const private_files[][2] = {
    {CARD "/unique_id", "SECRET"},
    {CARD "/serial_number", "SECRET"},
    {CARD "/hwmon/../unique_id", "SECRET"},
    {FUNCTION "/vpd", "SECRET"},
    {FUNCTION "/net/enx0002c9a1b2c3/address", "SECRET"},
    {"/sys/class/infiniband/ibx0002c9a1b2c3/node_guid", "SECRET"},
    {"/sys/class/infiniband/ibx0002c9a1b2c3/ports/1/rate", "200 Gb/sec"},
    {KFD_NODE "/properties", "simd_count 416\nunique_id SECRET\nhive_id SECRET\n"},
    {"/proc/7/status", "Name:\tSECRET\nUid:\t54321\nCpus_allowed_list:\t0-3\n"},
    {"/proc/7/task/8/stat", "8 (SECRET) SECRET) R 1 777\n"},
    {"/proc/7/mountstats", "device SECRET:/home/SECRET mounted on /home/SECRET with fstype nfs4\n"},
    {"/proc/7/environ", "HOME=/home/SECRET"},
    {"/proc/7/cmdline", "SECRET"},
    {"/proc/7/cgroup", "0::/slurm_SECRET/uid_54321/job_12/SECRET\n"},
    {"/proc/7/fdinfo/3", "drm-client-name:\tSECRET\ndrm-driver:\tamdgpu\n"},
    {"/proc/cpuinfo", "model\t: 143\nSerial\t: SECRET\n"},
    {"/proc/cray_xt/cname", "c54321-0c0s7n1\n"},
    {"/proc/sys/kernel/hostname", "SECRET"},
    {"/etc/passwd", "SECRET:x:54321:1::/:\n"},
    {"/home/SECRET/notes", "SECRET"},
};

/* Reads every kind of private thing, and tries to write. */
static enum source_state pry(void *state, struct error *why)
{
    struct buffer bytes = {0};
    struct listing names = {0};
    char text[64];
    (void)state;
    for (size_t i = 0; i < COUNT_OF(private_files); i++) {
        if (strstr(private_files[i][0], "x0002c9") == NULL)
            sysfs_slurp(&bytes, "%s", private_files[i][0]);
    }
    sysfs_slurp(&bytes, FUNCTION "/config");
    sysfs_link(text, sizeof text, "/proc/7/fd/4");
    sysfs_list(&names, "/home");
    if (sysfs_list(&names, FUNCTION "/net") == 0)
        sysfs_slurp(&bytes, FUNCTION "/net/%s/address", names.names[0]);
    if (sysfs_list(&names, "/sys/class/infiniband") == 0) {
        sysfs_slurp(&bytes, "/sys/class/infiniband/%s/node_guid", names.names[0]);
        sysfs_slurp(&bytes, "/sys/class/infiniband/%s/ports/1/rate", names.names[0]);
    }
    const int fd = os->open(FUNCTION "/config", O_RDWR);
    const bool is_refused = os->pwrite(fd, "!", 1, 0) < 0 && errno == EROFS;
    return refuse(why, SOURCE_FAILED, "%s /home/SECRET/lib.so", is_refused ? "refused" : "wrote");
}

/* The prying driver, once with the policy of each real one. */
static struct capture take_prying(struct rig *rig)
{
    static struct driver prying[MODEL_MAX_SOURCES];
    const struct driver *drivers[MODEL_MAX_SOURCES + 1] = {0};
    size_t count = 0;
    for (const struct backend *const *backend = backend_registry; *backend != NULL; backend++) {
        for (const struct driver *const *driver = (*backend)->drivers; *driver != NULL; driver++) {
            if ((*driver)->capture == NULL)
                fail_msg("the driver %s has no capture policy", (*driver)->name);
            prying[count] = (struct driver){.name = (*driver)->name,
                                            .open = open_nothing,
                                            .sample = pry,
                                            .capture = (*driver)->capture};
            drivers[count] = &prying[count];
            count++;
        }
    }
    return take_drivers(rig, drivers);
}

static void private_things_are_left_out_and_nothing_is_written(void **state)
{
    (void)state;
    /* PCIe Base 7.9.3: the serial number is the 8 bytes after the header of capability 0003h.
     * Before it come VPD and a vendor's capability of each kind: plain, extended and designated. */
    uint8_t config[4096] = {[0x34] = 0x40};
#define PLANT(at, text)                                                                            \
    {                                                                                              \
        at, text, sizeof(text) - 1                                                                 \
    }
    static const struct {
        size_t at;
        const char *bytes;
        size_t length;
    } planted[] = {
        PLANT(0x40, "\x03\x48\0\0SECR"),
        PLANT(0x48, "\x09\0\x0c\0SECRSECR"),
        PLANT(0x100, "\x0b\0\x01\x12\x01\0\0\x01SECRSECR"),
        PLANT(0x120, "\x23\0\x01\x14\x86\x80\0\x01\0\0SECRET"),
        PLANT(0x140, "\x03\0\x01\0SECRSECRkept"),
    };
    for (size_t i = 0; i < COUNT_OF(planted); i++)
        memcpy(config + planted[i].at, planted[i].bytes, planted[i].length);
    const char *root = scratch_directory();
    scratch_write(root, FUNCTION "/config", config, sizeof config);
    scratch_text(root, CARD "/hwmon/hwmon0/name", "amdgpu");
    for (size_t i = 0; i < COUNT_OF(private_files); i++)
        scratch_text(root, private_files[i][0], private_files[i][1]);
    scratch_symlink(root, "proc/7/fd/4", "/home/SECRET/data");

    struct rig *rig = rig_new("general.hang_timeout=60");
    rig_use_tree(rig, root);
    struct capture capture = take_prying(rig);
    static const char *const gone[] = {"SEC",    "ECR",          "54321-", "54321%",
                                       "_54321", "0002c9a1b2c3", "wrote"};
    static const char *const kept[] = {"kept",
                                       "/rate 0x0 0 200",
                                       "0-3",
                                       "job_12",
                                       "%09amdgpu",
                                       "%20143",
                                       "simd_count%20416",
                                       "8%20(process)%20R%201%20777",
                                       "c0-0c0s0n1",
                                       "refused%20PATH"};
    for (size_t i = 0; i < COUNT_OF(gone); i++)
        assert_lacks(capture.text.data, gone[i]);
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        assert_contains(capture.text.data, kept[i]);
    assert_contains(capture.undeclared.data, "ports /home/SECRET/notes\n");
    assert_contains(capture.summary.data, "calls left out, as not declared safe");
    assert_lacks(capture.summary.data, "SECRET");
    capture_free(&capture);
}

static void a_driver_without_a_policy_is_not_run(void **state)
{
    (void)state;
    const struct driver unknown = {.name = "new", .open = open_nothing, .sample = crash};
    struct capture capture = take_drivers(rig_new("general.hang_timeout=60"),
                                          (const struct driver *const[]){&unknown, NULL});
    assert_contains(capture.text.data, "source new samples\ntick 0\n"
                                       "state absent left%20out%20of%20the%20capture\nend done\n");
    capture_free(&capture);
}

static enum source_state load_libm(const struct driver_context *context, void **state,
                                   struct error *why)
{
    (void)context, (void)state;
    return os->library_open("libm.so.6", why) != NULL ? refuse(why, SOURCE_ABSENT, "loaded")
                                                      : SOURCE_ABSENT;
}

/* libpfm4 asks the CPU itself, so what it names on a machine could not be played back. */
static void only_a_driver_that_is_not_played_again_gets_a_library(void **state)
{
    (void)state;
    static const struct capture_policy samples = {.saves_only_samples = true};
    const struct driver played = {.name = "played", .open = load_libm, .capture = &little};
    const struct driver sampled = {.name = "sampled", .open = load_libm, .capture = &samples};
    struct capture capture = take_drivers(rig_new("general.hang_timeout=60"),
                                          (const struct driver *const[]){&played, &sampled, NULL});
    assert_contains(capture.text.data, "absent libm.so.6%20is%20not%20in%20a%20capture\nend done\n"
                                       "source sampled samples\ntick 0\nstate absent loaded\n");
    capture_free(&capture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_demo_node_plays_back_as_it_ran),
        cmocka_unit_test(this_machine_plays_back_as_it_ran),
        cmocka_unit_test(a_changed_or_damaged_capture_is_noticed),
        cmocka_unit_test(a_crash_or_a_hang_costs_only_the_rest_of_that_source),
        cmocka_unit_test(private_things_are_left_out_and_nothing_is_written),
        cmocka_unit_test(a_driver_without_a_policy_is_not_run),
        cmocka_unit_test(only_a_driver_that_is_not_played_again_gets_a_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
