#include "test/support/seam_faults.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/bounds.h"
#include "base/text.h"
#include "table/lookup.h"
#include "test/support/check.h"
#include "test/support/seam_tap.h"

enum {
    TICKS = 3,
    MAX_CALLS = 100000, /* a run that makes more is in a loop */
    MAX_TABLES = 64,
    MAX_PROCESSES = 16,
};

struct subject {
    const char *node;
    const char *backend;
    const char *assignments;
};

/* What the run without faults did and showed. */
static struct {
    struct arena memory;
    struct map kinds;
    const char *calls[MAX_CALLS]; /* NULL for one that is not to be failed */
    size_t call_count;
    struct map rows[TICKS][MAX_TABLES]; /* from a row's id to its numbers, NAN where it has none */
} sound;

static enum fault_sweep chosen_sweep;
static int tick;
static size_t call_count;
static size_t failing_call;
static int failing_errno;
static bool is_same_machine;
static size_t false_numbers;

static int note_call(const char *call, unsigned long detail, const char *shape)
{
    char kind[512];
    text_format(kind, sizeof kind, "%s %#lx %s in %s tick", call, detail, shape,
                tick ? "a later" : "the first");
    assert_true(sound.call_count < MAX_CALLS);
    char *copy = NULL;
    /* These two decide where a box belongs and whether it is dead, so more than the first
     * device is tried. */
    const bool is_sampled =
        tick == 0 && sound.call_count % 16 == 0 &&
        (text_ends_with(shape, "/physical_package_id") || text_ends_with(shape, "/msr"));
    if (chosen_sweep == SWEEP_EVERY_CALL || is_sampled || map_get(&sound.kinds, kind) == NULL) {
        copy = arena_copy(&sound.memory, kind);
        map_put(&sound.kinds, copy, copy);
    }
    sound.calls[sound.call_count++] = copy;
    return 0;
}

static int fail_one_call(const char *call, unsigned long detail, const char *shape)
{
    (void)call, (void)detail, (void)shape;
    assert_true(call_count < MAX_CALLS);
    return call_count++ == failing_call ? failing_errno : 0;
}

typedef void row_fn(const struct row *row, struct map *sound_rows);

static void note_row(const struct row *row, struct map *sound_rows)
{
    const size_t count = row->table->spec->column_count;
    double *numbers = arena_alloc(&sound.memory, count * sizeof *numbers);
    for (size_t column = 0; column < count; column++) {
        const struct reading number = cell_number(&row->cells[column]);
        numbers[column] = number.missing == NULL ? number.value : (double)NAN;
    }
    map_put(sound_rows, arena_copy(&sound.memory, row->id), numbers);
}

/* These say how much could be read, or are of a part and say so: the imbalance is among the boxes
 * that were counted, in a row that is marked as estimated, and a rise starts at the first reading
 * that succeeded. */
static bool tells_of_the_fault(const struct row *row, const char *place)
{
    return text_glob("source:* working", place) || text_glob("socket:* boxes_counted", place) ||
           text_glob("socket:* estimated", place) || text_glob("socket:* imbalance", place) ||
           text_glob("port_counter:* rise", place) || text_glob("counter*:* total", place) ||
           text_glob("power:* energy_j", place) || text_glob("job:* watched_s", place) ||
           (text_glob("budget:compute *", place) &&
            text_glob("*including*", row_text(row, "note"))) ||
           (text_glob("job_*:* compute_pct", place) &&
            row_number(row, "runtime_pct").missing != NULL) ||
           (text_equal("area:fabric value", place) &&
            (text_glob("* on * of * ports", row_text(row, "text")) ||
             text_glob("* all of the router's nodes", row_text(row, "text"))));
}

static void report(const struct row *row, size_t column, double value, double truth)
{
    const struct table_spec *spec = row->table->spec;
    char place[512];
    text_format(place, sizeof place, "%s:%s %s", spec->name, row->id, spec->columns[column].key);
    if (isfinite(value) && tells_of_the_fault(row, place))
        return;
    print_error("after a failed %s, %s is %g at tick %d, not %g\n", sound.calls[failing_call],
                place, value, tick, truth);
    false_numbers++;
}

/* The job's shares come from samples and from ticks of 10 ms, which fall differently. */
static double tolerance(const struct row *row, size_t column, double truth)
{
    const struct table_spec *spec = row->table->spec;
    const bool is_sampled = text_equal(view_of_table(spec)->name, "job");
    if (is_sampled && spec->columns[column].unit == UNIT_PERCENT)
        return fmax(5, 0.02 * fabs(truth));
    return is_sampled && text_equal(spec->name, "budget") ? 5 : 0.02 * fabs(truth);
}

/* On the same machine numbers differ only by noise: the calls move the simulator's clock. */
static void check_row(const struct row *row, struct map *sound_rows)
{
    const double *truths = is_same_machine ? map_get(sound_rows, row->id) : NULL;
    for (size_t column = 0; column < row->table->spec->column_count; column++) {
        const struct cell *cell = &row->cells[column];
        if (cell->type != CELL_NUMBER && cell->type != CELL_INTEGER)
            continue;
        const double value = cell->type == CELL_NUMBER ? cell->number : (double)cell->integer;
        const double truth = truths != NULL ? truths[column] : (double)NAN;
        const double error = fabs(value - truth);
        if (!isfinite(value) || (error > 0 && error > tolerance(row, column, truth)))
            report(row, column, value, truth);
    }
}

static void run(const struct subject *subject, row_fn *visit)
{
    struct rig *rig = tap_start(subject->node, subject->backend, subject->assignments);
    assert_true(rig->board.table_count <= MAX_TABLES);
    for (tick = 0; tick < TICKS; tick++) {
        rig_read(rig, 1);
        for (size_t i = 0; i < rig->model.source_count; i++) {
            struct source *source = rig->model.sources[i];
            if (source->state == SOURCE_OK)
                continue;
            assert_true(source->reason[0] != '\0');
            /* A worker never sends a sample that it gave up on. */
            sample_clear(&source->sample);
        }
        board_tick(&rig->board);
        for (size_t i = 0; i < rig->board.table_count; i++)
            for (size_t row = 0; row < rig->board.tables[i].count; row++)
                visit(rig->board.tables[i].rows[row], &sound.rows[tick][i]);
    }
    tap_stop(rig);
    if (tap.open_descriptors != 0 || tap.stray_calls != 0)
        fail_msg("after a failed %s: %ld descriptors left open, %zu calls on closed ones\n",
                 sound.calls[failing_call], tap.open_descriptors, tap.stray_calls);
}

static void run_failing(const struct subject *subject, int errno_value)
{
    call_count = 0;
    failing_errno = errno_value;
    /* A file that is absent or private, or a processor without a name, makes it another. */
    is_same_machine = errno_value != ENOENT && errno_value != EACCES &&
                      !text_glob("*/cpuinfo*", sound.calls[failing_call]);
    tap.judge = fail_one_call;
    run(subject, check_row);
    assert_true(call_count > failing_call);
}

static void fail_calls(const struct subject *subject, size_t first, size_t step)
{
    for (failing_call = first; failing_call < sound.call_count; failing_call += step) {
        if (sound.calls[failing_call] == NULL)
            continue;
        /* EIO is how the msr driver says that there is no such register. */
        const bool is_msr = text_glob("*/msr *", sound.calls[failing_call]);
        run_failing(subject, failing_call % 2 && !is_msr ? EIO : ENOMEM);
        run_failing(subject, failing_call % 2 ? ENOENT : EACCES);
    }
    assert_int_equal(false_numbers, 0);
}

static void fail_calls_on_each_cpu(const struct subject *subject)
{
    cpu_set_t cpus;
    assert_int_equal(sched_getaffinity(0, sizeof cpus, &cpus), 0);
    const int processes = smaller(CPU_COUNT(&cpus), MAX_PROCESSES);
    for (int i = 0; i < processes; i++) {
        setenv("XDG_STATE_HOME", scratch_directory(), 1); /* an MSR journal of its own */
        const pid_t child = fork();
        assert_true(child >= 0);
        if (child == 0) {
            setenv("CMOCKA_TEST_ABORT", "1", 1); /* or a failure would go on to the next test */
            fail_calls(subject, (size_t)i, (size_t)processes);
            _exit(0);
        }
    }
    int failures = 0;
    for (int status; wait(&status) > 0;)
        failures += status != 0;
    assert_int_equal(failures, 0);
}

static void sweep_subject(void **state)
{
    tap.judge = note_call;
    sound.call_count = false_numbers = failing_call = 0;
    run(*state, note_row);
    assert_true(sound.call_count > 10);
    if (chosen_sweep == SWEEP_EVERY_CALL)
        fail_calls_on_each_cpu(*state);
    else
        fail_calls(*state, 0, 1);
}

static int forget_sound_run(void **state)
{
    (void)state;
    for (size_t i = 0; i < TICKS; i++)
        for (size_t table = 0; table < MAX_TABLES; table++)
            map_free(&sound.rows[i][table]);
    map_free(&sound.kinds);
    arena_free(&sound.memory);
    return 0;
}

#define SUBJECT(node, backend, assignments)                                                        \
    {                                                                                              \
        .name = backend " on " node " " assignments, .test_func = sweep_subject,                   \
        .teardown_func = forget_sound_run,                                                         \
        .initial_state = &(struct subject){node, backend, assignments},                            \
    }

int sweep_faults(enum fault_sweep sweep)
{
    const struct CMUnitTest tests[] = {
        SUBJECT("xc", "cha", ""),
        SUBJECT("granite", "cha", ""),
        SUBJECT("epyc", "cha", ""),
        SUBJECT("xc", "cha", "cha.route=msr writes.allow=yes"),
        SUBJECT("xc", "aries", ""),
        SUBJECT("xc", "gpu", ""),
        SUBJECT("epyc", "gpu", ""),
        SUBJECT("granite", "gpu_vendor", ""),
        SUBJECT("xc", "pcie", ""),
        SUBJECT("granite", "ports", ""),
        SUBJECT("epyc", "ports", ""),
        SUBJECT("xc", "node", ""),
        SUBJECT("xc", "power", ""),
        SUBJECT("xc", "counters", "counters.event=uncore_imc/cas_count_read/"),
        SUBJECT("xc", "job", TAP_JOB),
        SUBJECT("xc", "storage", ""),
        SUBJECT("xc", "ethernet", TAP_JOB),
    };
    chosen_sweep = sweep;
    setenv("XDG_STATE_HOME", scratch_directory(), 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
