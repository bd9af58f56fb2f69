/* Where the time of the job's CPUs goes, as a table and as one bar. */
#include <math.h>

#include "base/bounds.h"
#include "base/text.h"
#include "draw/document.h"
#include "views/job/parts.h"

enum {
    SHARE,
    CPUS,
    NOTE,
};

/* clang-format off */
static const struct column columns[] = {
    [SHARE] = {.key = "share_pct", .heading = "SHARE", .unit = UNIT_PERCENT,
        .history = JOB_HISTORY_TICKS, .help = "Its time / (the interval x the job's CPUs)."},
    [CPUS] = {.key = "cpus", .heading = "IN CPUS", .unit = UNIT_NUMBER,
        .help = "The same as a number of CPUs."},
    [NOTE] = {.key = "note", .heading = "WHAT IT IS", .unit = UNIT_TEXT, .min_width = 20,
        .help = "What the row holds, or why it is missing."},
};
/* clang-format on */

/* The signs are those that charts give to these roles. */
const struct part_look part_looks[BUDGET_PARTS] = {
    [BUDGET_COMPUTE] = {"compute", "own code", U'■', ROLE_GOOD},
    [BUDGET_RUNTIME] = {"runtime", "runtime", U'○', ROLE_ACCENT},
    [BUDGET_KERNEL] = {"kernel", "kernel", U'▲', ROLE_SERIES_2},
    [BUDGET_OTHERS] = {"others", "others", U'◆', ROLE_WARNING},
    [BUDGET_IDLE] = {"idle", "idle", U'·', ROLE_DIM},
};

const char *runtime_name(const struct ledger *ledger, enum span span)
{
    static const char *const names[] = {
        "MPI and OpenMP", "MPI",         "OpenMP",         "MPI and OpenMP",
        "GPU runtime",    "MPI and GPU", "OpenMP and GPU", "MPI, OpenMP and GPU"};
    const double *work = ledger->work[span == SPAN_LATEST ? SPAN_RECENT : span];
    size_t kinds = 0;
    for (size_t kind = 0; kind < RUNTIME_KINDS; kind++)
        kinds |= (size_t)(work[WORK_MPI + kind] > 0.005 * work_runtime_s(work)) << kind;
    return names[kinds];
}

static const char *note_of(const struct scene *scene, const struct budget *budget,
                           enum budget_part part)
{
    if (budget->parts[part].missing != NULL)
        return budget->parts[part].missing;
    switch (part) {
    case BUDGET_COMPUTE:
        return budget->parts[BUDGET_RUNTIME].missing != NULL
                   ? "own code, including any waiting in MPI or OpenMP"
                   : "own code";
    case BUDGET_RUNTIME:
        return runtime_name(scene_ledger(scene), shown_span(scene));
    case BUDGET_KERNEL:
        return "kernel";
    case BUDGET_OTHERS:
        return "other processes";
    default:
        return "idle";
    }
}

static void build(struct table *table, const struct scene *scene)
{
    const struct ledger *ledger = scene_ledger(scene);
    const struct budget budget = budget_of(ledger, shown_span(scene));
    table->why_empty = job_why_empty(table, scene);
    for (enum budget_part part = 0; model_first(scene->model, "job") != NULL && part < BUDGET_PARTS;
         part++) {
        struct row *row = table_row(table, part_looks[part].id);
        row_set(row, SHARE, budget.parts[part]);
        row_set(row, CPUS, reading_scale(budget.parts[part], ledger->cpu_count / 100));
        row_set_lasting_text(row, NOTE, note_of(scene, &budget, part));
    }
}

const struct table_spec budget_table = {
    .name = "budget",
    .help = "The time of the job's CPUs, adding up to 100%: compute is its own code; runtime is "
            "inside MPI, OpenMP, NCCL or a GPU runtime, with the system calls by which those poll; "
            "kernel is its other system calls and faults; others is other processes, interrupts "
            "and steal; and idle.",
    .id_heading = "PART",
    TABLE_COLUMNS(columns),
    .watch_column = SHARE,
    .is_long = true,
    .is_recorded = true,
    .built_with = "cpu",
    .build = build,
};

/* Each part ends where the sum so far does, so that rounding leaves no gap. */
static void draw_bar(const struct canvas *canvas, int y, const struct budget *budget)
{
    double sum_pct = 0;
    int x = 0;
    for (enum budget_part part = 0; part < BUDGET_PARTS; part++) {
        sum_pct += budget->parts[part].missing == NULL ? budget->parts[part].value : 0;
        const int end = (int)lround(sum_pct / 100 * canvas->width);
        canvas_fill(canvas, x, y, end - x, part_looks[part].role, part_looks[part].character);
        x = end;
    }
}

/* Returns the lines that it took. */
static int draw_legend(const struct canvas *canvas, int top, const struct scene *scene,
                       const struct budget *budget)
{
    const bool hides = budget->parts[BUDGET_RUNTIME].missing != NULL;
    int x = 0;
    int y = top;
    for (enum budget_part part = 0; part < BUDGET_PARTS; part++) {
        const struct part_look *look = &part_looks[part];
        char text[64];
        if (budget->parts[part].missing != NULL)
            continue;
        text_format(text, sizeof text, "%s %.0f%%",
                    part == BUDGET_RUNTIME            ? note_of(scene, budget, part)
                    : part == BUDGET_COMPUTE && hides ? "own code or waiting"
                                                      : look->title,
                    budget->parts[part].value);
        if (x > 0 && x + 2 + text_width(text) > canvas->width) {
            x = 0;
            y++;
        }
        canvas_put(canvas, x, y, look->role, look->character);
        x = canvas_text_whole(canvas, x + 2, y, ROLE_TEXT, text) + 2;
    }
    return y + 1 - top;
}

/* Those below the title. Returns the lines of the whole figure. */
static int draw_lines(const struct canvas *canvas, const struct scene *scene)
{
    const struct budget budget = budget_of(scene_ledger(scene), shown_span(scene));
    struct canvas inside = canvas_window(canvas, 1, 0, canvas->width - 2, canvas->height);
    inside.width = larger(canvas->width - 2, 0); /* also when it only measures, and has no lines */
    const char *why = budget.parts[BUDGET_COMPUTE].missing;
    if (why != NULL) {
        canvas_text_cut(&inside, 0, 1, inside.width, ROLE_DIM, why);
        return 3;
    }
    draw_bar(&inside, 1, &budget);
    return 2 + draw_legend(&inside, 2, scene, &budget);
}

static int height(const struct scene *scene, int width, int room)
{
    if (model_first(scene->model, "job") == NULL || room < 3)
        return 0;
    return smaller(draw_lines(&(struct canvas){.width = width}, scene), room);
}

static void draw(const struct canvas *canvas, const struct scene *scene)
{
    char title[200];
    job_describe(scene, title, sizeof title);
    const struct canvas first_line = canvas_window(canvas, 1, 0, canvas->width - 2, 1);
    draw_wrapped(&first_line, ROLE_TITLE, title);
    draw_lines(canvas, scene);
}

const struct figure budget_figure = {
    .height = height,
    .draw = draw,
    .help = "The bar is the time of the job's CPUs, as in the table budget.",
};
