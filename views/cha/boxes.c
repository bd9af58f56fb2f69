/* One row for each CHA, or for each of AMD's core complexes. */
#include "backends/cha/names.h"
#include "views/cha/parts.h"
#include "views/cha/survey.h"

#define SOCKET_COLUMN                                                                              \
    {                                                                                              \
        .key = "socket", .heading = "SOCKET", .unit = UNIT_INDEX, .style = COLUMN_DETAIL,          \
        .help = "The processor package."                                                           \
    }
#define COUNTED_COLUMN                                                                             \
    {                                                                                              \
        .key = "counted_pct", .heading = "COUNTED", .unit = UNIT_PERCENT, .priority = 6,           \
        .help = "The part of the interval for which hwtop had the counters. Below 100 they are "   \
                "shared with another program, and rates come from that part."                      \
    }

enum {
    CHA_SOCKET,
    CHA_NUMBER,
    CHA_CLUSTER,
    CHA_CLASS,
    CHA_OCCUPANCY,
    CHA_OVER_MEDIAN,
    CHA_INSERTS,
    CHA_LATENCY,
    CHA_CYCLES,
    CHA_REMOTE,
    CHA_COUNTED,
    CHA_HISTORY,
};

/* clang-format off */
static const struct column cha_columns[] = {
    [CHA_SOCKET] = SOCKET_COLUMN,
    [CHA_NUMBER] = {.key = "cha", .heading = "CHA", .unit = UNIT_INDEX, .style = COLUMN_DETAIL,
        .help = "The CHA's number in its socket."},
    [CHA_CLUSTER] = {.key = "cluster", .heading = "CLUSTER", .unit = UNIT_INDEX,
        .style = COLUMN_DETAIL,
        .help = "Its sub-NUMA cluster, taking the CHAs to be split evenly and in order."},
    [CHA_CLASS] = {.key = "class", .heading = "CLASS", .unit = UNIT_TEXT, .priority = 3,
        .help = "The kind of request that it counts."},
    [CHA_OCCUPANCY] = {.key = "occupancy", .heading = "OCCUPANCY", .unit = UNIT_NUMBER,
        .history = SPARKLINE_TICKS,
        .help = "Mean entries in its table of requests (TOR): occupancy / clockticks."},
    [CHA_OVER_MEDIAN] = {.key = "over_median", .heading = "x MEDIAN", .unit = UNIT_NUMBER,
        .priority = 4,
        .help = "Its occupancy over the median of the CHAs of its cluster and class."},
    [CHA_INSERTS] = {.key = "inserts_per_s", .heading = "INSERTS", .unit = UNIT_PER_S,
        .priority = 1, .help = "Requests that entered the TOR, per second counted."},
    [CHA_LATENCY] = {.key = "latency_ns", .heading = "LATENCY", .unit = UNIT_NS,
        .help = "Mean time in the TOR: occupancy / inserts / uncore clock. It leaves out the "
                "core's own caches, so it is less than load-to-use latency."},
    [CHA_CYCLES] = {.key = "latency_cycles", .heading = "CYCLES", .unit = UNIT_NUMBER,
        .priority = 7, .help = "The same in uncore cycles: occupancy / inserts."},
    [CHA_REMOTE] = {.key = "remote_pct", .heading = "REMOTE", .unit = UNIT_PERCENT, .priority = 5,
        .help = "The share of its inserts whose memory is on another socket."},
    [CHA_COUNTED] = COUNTED_COLUMN,
    [CHA_HISTORY] = {.key = "history", .heading = "HISTORY", .unit = UNIT_NUMBER,
        .style = COLUMN_SPARKLINE, .of = CHA_OCCUPANCY, .priority = 2,
        .help = "Its occupancy over time, on the scale of the map."},
};
/* clang-format on */

static void add_cha(struct table *table, const struct survey *survey, const struct box *box)
{
    struct row *row = table_row(table, box->entity->key);

    row_set_integer(row, CHA_SOCKET, box->socket);
    row_set_integer(row, CHA_NUMBER, box->number);
    row_set_integer(row, CHA_CLUSTER, box->cluster);
    row_set_entity_text(row, CHA_CLASS, box->entity, "class");
    row_set(row, CHA_OCCUPANCY, flow_occupancy(box->all, box->clock_hz));
    row_set(row, CHA_OVER_MEDIAN, box->over_median);
    row_set(row, CHA_INSERTS, box->all.requests);
    row_set(row, CHA_LATENCY, flow_ns(survey, box->all, box->clock_hz));
    row_set(row, CHA_CYCLES, flow_cycles(survey, box->all));
    row_set_measured(row, CHA_REMOTE, percent_of(box->remote_per_s, box->all.requests));
    row_set_counted(row, CHA_COUNTED, reading_scale(box->counted, 100));
    if (box_is_hot(survey, box))
        row_set_role(row, CHA_OCCUPANCY, ROLE_WARNING);
}

static void build_chas(struct table *table, const struct scene *scene)
{
    if (table->state == NULL)
        table->state = xcalloc(1, sizeof(struct survey));

    struct survey *survey = table->state;
    survey_take(survey, scene);
    if (survey->kind != BOX_CHA) {
        table->why_empty = "this CPU has no CHAs; its core complexes are in the table ccx";
        return;
    }
    table->why_empty = survey->is_fabric ? "Grace has no CHAs; its latency is in the table socket"
                                         : why_no_latency(scene);
    if (is_let_go(scene))
        table->why_empty = "the counters are let go (sources.cha = no); x takes them again";
    for (size_t i = 0; i < survey->count && !survey->is_fabric; i++)
        add_cha(table, survey, &survey->boxes[i]);
    table->sparkline_top = occupancy_scale(survey);
    if (survey->changed_class)
        table_clear_history(table);
}

const struct table_spec cha_table = {
    .name = "cha",
    .help = "Each caching and home agent (CHA) of a Xeon. An address always goes through the same "
            "one, and a miss stays in its table of requests until memory has answered.",
    .id_heading = "CHA",
    TABLE_COLUMNS(cha_columns),
    .watch_column = CHA_OCCUPANCY,
    .build = build_chas,
    .free_state = survey_free,
};

enum {
    CCX_SOCKET,
    CCX_NUMBER,
    CCX_LATENCY,
    CCX_CYCLES,
    CCX_NEAR,
    CCX_FAR,
    CCX_REMOTE,
    CCX_MISSES,
    CCX_SAMPLED,
    CCX_COUNTED,
    CCX_HISTORY,
};

/* clang-format off */
static const struct column ccx_columns[] = {
    [CCX_SOCKET] = SOCKET_COLUMN,
    [CCX_NUMBER] = {.key = "ccx", .heading = "CCX", .unit = UNIT_INDEX, .style = COLUMN_DETAIL,
        .help = "Its place in its socket, by lowest CPU number."},
    [CCX_LATENCY] = {.key = "latency_ns", .heading = "LATENCY", .unit = UNIT_NS,
        .history = SPARKLINE_TICKS,
        .help = "Zen 4 and 5: the mean time of a sampled L3 miss, 10 x sampled latency / sampled "
                "requests."},
    [CCX_CYCLES] = {.key = "latency_cycles", .heading = "CYCLES", .unit = UNIT_NUMBER,
        .help = "Zen 2 and 3: the mean time of an L3 miss in core clocks, 16 x fill latency / "
                "misses."},
    [CCX_NEAR] = {.key = "near_latency_ns", .heading = "NEAR", .unit = UNIT_NS, .priority = 1,
        .help = "The latency of sampled misses to the DRAM of its own NUMA node."},
    [CCX_FAR] = {.key = "far_latency_ns", .heading = "FAR", .unit = UNIT_NS, .priority = 1,
        .help = "The latency of sampled misses to the DRAM of another NUMA node."},
    [CCX_REMOTE] = {.key = "remote_pct", .heading = "REMOTE", .unit = UNIT_PERCENT, .priority = 2,
        .help = "Far over near and far, of the sampled misses to DRAM."},
    [CCX_MISSES] = {.key = "misses_per_s", .heading = "MISSES", .unit = UNIT_PER_S, .priority = 3,
        .help = "Zen 2 and 3: L3 misses."},
    [CCX_SAMPLED] = {.key = "sampled_per_s", .heading = "SAMPLED", .unit = UNIT_PER_S,
        .priority = 3,
        .help = "Zen 4 and 5: the misses that were timed. They are a sample, not the traffic."},
    [CCX_COUNTED] = COUNTED_COLUMN,
    [CCX_HISTORY] = {.key = "history", .heading = "HISTORY", .unit = UNIT_NS,
        .style = COLUMN_SPARKLINE, .of = CCX_LATENCY, .priority = 4,
        .help = "Its latency over time."},
};
/* clang-format on */

static struct reading side_ns(const struct survey *survey, const struct box *box, size_t side)
{
    if (survey->kind != BOX_SAMPLING_CCX)
        return reading_missing(MISSING_NO_EVENT);
    return flow_ns(survey, box->sides[side], box->clock_hz);
}

static void add_ccx(struct table *table, const struct survey *survey, const struct box *box)
{
    const bool sampled = survey->kind == BOX_SAMPLING_CCX;
    struct row *row = table_row(table, box->entity->key);

    row_set_integer(row, CCX_SOCKET, box->socket);
    row_set_integer(row, CCX_NUMBER, box->number);
    row_set_measured(row, CCX_LATENCY, flow_ns(survey, box->all, box->clock_hz));
    row_set_measured(row, CCX_CYCLES, flow_cycles(survey, box->all));
    row_set_measured(row, CCX_NEAR, side_ns(survey, box, 0));
    row_set_measured(row, CCX_FAR, side_ns(survey, box, 1));
    row_set_measured(row, CCX_REMOTE,
                     percent_of(box->sides[1].requests,
                                reading_add(box->sides[0].requests, box->sides[1].requests)));
    row_set(row, sampled ? CCX_SAMPLED : CCX_MISSES, box->all.requests);
    row_set_none(row, sampled ? CCX_MISSES : CCX_SAMPLED, MISSING_NO_EVENT);
    row_set_counted(row, CCX_COUNTED, reading_scale(box->counted, 100));
}

static void build_ccxs(struct table *table, const struct scene *scene)
{
    const struct survey *survey = survey_of(scene);

    table->why_empty = why_no_latency(scene);
    if (survey->kind == BOX_CHA && survey->count > 0)
        table->why_empty = "this CPU has no core complexes; only an EPYC has";
    for (size_t i = 0; survey->kind != BOX_CHA && i < survey->count; i++)
        add_ccx(table, survey, &survey->boxes[i]);
}

static size_t ccx_watch_column(const struct row *row)
{
    return row->cells[CCX_LATENCY].type == CELL_NONE ? CCX_CYCLES : CCX_LATENCY;
}

const struct table_spec ccx_table = {
    .name = "ccx",
    .help = "Each core complex (CCX) of an EPYC: the cores that share one L3, and its misses.",
    .id_heading = "CCX",
    TABLE_COLUMNS(ccx_columns),
    .watch_column = CCX_LATENCY,
    .watch_column_of = ccx_watch_column,
    .build = build_ccxs,
};
