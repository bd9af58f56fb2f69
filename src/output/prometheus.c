/* The text exposition format. A number is hwtop_TABLE_KEY{id="ROW"} in base units, and a row's
 * words are the labels of hwtop_TABLE_info. */
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "output/writers.h"

enum {
    NAME_SIZE = 160
};

static const struct conversion {
    const char *key_ending;
    const char *name_ending; /* NULL for what is no quantity */
    double factor;
} conversions[] = {
    [UNIT_FLAG] = {"", "", 1},
    [UNIT_COUNT] = {"", "", 1},
    [UNIT_NUMBER] = {"", "", 1},
    [UNIT_PERCENT] = {"_pct", "_ratio", 0.01},
    [UNIT_PER_S] = {"_per_s", "_per_second", 1},
    [UNIT_BYTES] = {"_bytes", "_bytes", 1},
    [UNIT_BYTES_PER_S] = {"_bytes_per_s", "_bytes_per_second", 1},
    [UNIT_BITS_PER_S] = {"_bits_per_s", "_bytes_per_second", 0.125},
    [UNIT_NS] = {"_ns", "_seconds", 1e-9},
    [UNIT_US] = {"_us", "_seconds", 1e-6},
    [UNIT_MS] = {"_ms", "_seconds", 1e-3},
    [UNIT_SECONDS] = {"_s", "_seconds", 1},
    [UNIT_HZ] = {"_hz", "_hertz", 1},
    [UNIT_WATTS] = {"_w", "_watts", 1},
    [UNIT_JOULES] = {"_j", "_joules", 1},
    [UNIT_VOLTS] = {"_v", "_volts", 1},
    [UNIT_CELSIUS] = {"_c", "_celsius", 1},
    [UNIT_RPM] = {"_rpm", "_rpm", 1},
    [UNIT_GTS] = {"_gts", "_transfers_per_second", 1e9},
    [UNIT_LANES] = {"_lanes", "_lanes", 1},
};

/* As labels these would start a new series at nearly every sample. */
static const char *const restless_keys[] = {"advice", "busiest", "fields",    "note",
                                            "pages",  "runs",    "sleeps_in", "summary",
                                            "text",   "time",    "value"};

struct exposition {
    struct buffer *out;
    bool simulated;
    bool captured;
};

/* Two series with the same labels fail the whole scrape, so no two ids may come out alike. A byte
 * that is no text is spelt \xff, and so is a backslash that could be taken for one. */
static void add_id(struct buffer *out, const char *text)
{
    while (*text != '\0') {
        const char *start = text;
        const uint32_t character = utf8_next(&text);
        if (character == REPLACEMENT_CHARACTER || character_is_control(character) ||
            text_after(start, "\\x") != NULL) {
            for (; start < text; start++)
                buffer_printf(out, "\\\\x%02x", (unsigned char)*start);
            continue;
        }
        if (character == '"' || character == '\\')
            buffer_add_byte(out, '\\');
        buffer_add(out, start, (size_t)(text - start));
    }
}

static void add_label(struct buffer *out, const char *name, const char *value)
{
    const char last = out->data[out->length - 1];
    /* Prometheus has a `job` label of its own. */
    buffer_printf(out, "%s%s=\"", last == '{' ? "" : ",",
                  strcmp(name, "job") == 0 ? "job_id" : name);
    if (strcmp(name, "id") == 0)
        add_id(out, value);
    else
        text_add_escaped(out, value, "\"\\", '\\');
    buffer_add_byte(out, '"');
}

static void begin_series(const struct exposition *page, const char *name, const char *id)
{
    buffer_printf(page->out, "%s{", name);
    if (id != NULL)
        add_label(page->out, "id", id);
    if (page->captured)
        add_label(page->out, "captured", "true");
    if (page->simulated)
        add_label(page->out, "simulated", "true");
}

static void begin_family(struct buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP %s ", name);
    text_add_escaped(out, help, "\\", '\\');
    buffer_printf(out, "\n# TYPE %s %s\n", name, type);
}

/* A name must not hold one of Prometheus' own types, nor be one of another table's columns. */
static const char *stem_of(const struct table_spec *spec)
{
    static const char *const stems[][2] = {
        {"port_counter", "port_statistic"},
        {"orb_histogram", "orb_bin"},
        {"socket_link", "upi"},
        {"counter", "perf"},
        {"counter_box", "perf_box"},
        {"counter_name", "perf_name"},
    };
    for (size_t i = 0; i < COUNT_OF(stems); i++) {
        if (text_equal(spec->name, stems[i][0]))
            return stems[i][1];
    }
    return spec->name;
}

static bool is_label(const struct column *column)
{
    for (size_t i = 0; i < COUNT_OF(restless_keys); i++) {
        if (text_equal(column->key, restless_keys[i]))
            return false;
    }
    return column_is_output(column) && conversions[column->unit].name_ending == NULL;
}

static void add_info(const struct exposition *page, const struct table *table)
{
    const struct table_spec *spec = table->spec;
    bool has_labels = false;
    for (size_t i = 0; i < spec->column_count; i++)
        has_labels |= is_label(&spec->columns[i]);
    if (!has_labels)
        return;
    char name[NAME_SIZE];
    text_format(name, sizeof name, "hwtop_%s_info", stem_of(spec));
    begin_family(page->out, name, "gauge", spec->help);
    for (size_t r = 0; r < table->count; r++) {
        begin_series(page, name, table->rows[r]->id);
        for (size_t i = 0; i < spec->column_count; i++) {
            char digits[UNIT_TEXT_SIZE];
            const char *value =
                is_label(&spec->columns[i]) ? cell_exact(&table->rows[r]->cells[i], digits) : NULL;
            if (value != NULL && value[0] != '\0')
                add_label(page->out, spec->columns[i].key, value);
        }
        buffer_add_text(page->out, "} 1\n");
    }
}

/* The ending of the name that this cell goes under, or NULL if it is not exported. */
static const char *ending_of(const struct cell *cell)
{
    return cell_number(cell).missing == NULL ? conversions[cell->unit].name_ending : NULL;
}

static void name_family(char name[NAME_SIZE], const struct table_spec *spec,
                        const struct column *column, const char *ending)
{
    const char *key_ending = conversions[column->unit].key_ending;
    text_format(name, NAME_SIZE, "hwtop_%s_%s", stem_of(spec), column->key);
    if (text_ends_with(name, key_ending))
        name[strlen(name) - strlen(key_ending)] = '\0';
    const bool needs_total = column->is_total && !text_ends_with(name, "_total");
    text_append(name, NAME_SIZE, "%s%s", ending, needs_total ? "_total" : "");
}

static void add_family(const struct exposition *page, const struct table *table, size_t index,
                       const char *ending)
{
    const struct column *column = &table->spec->columns[index];
    char name[NAME_SIZE] = "";
    for (size_t r = 0; r < table->count; r++) {
        const struct cell *cell = &table->rows[r]->cells[index];
        const char *own_ending = ending_of(cell);
        if (own_ending == NULL || !text_equal(own_ending, ending))
            continue;
        if (name[0] == '\0') {
            name_family(name, table->spec, column, ending);
            begin_family(page->out, name, column->is_total ? "counter" : "gauge", column->help);
        }
        begin_series(page, name, table->rows[r]->id);
        buffer_printf(page->out, cell->type == CELL_INTEGER ? "} %.16g\n" : "} %.13g\n",
                      cell_number(cell).value * conversions[cell->unit].factor);
    }
}

static bool is_first_with_its_ending(size_t unit)
{
    const char *ending = conversions[unit].name_ending;
    for (size_t i = 0; ending != NULL && i < unit; i++) {
        if (conversions[i].name_ending != NULL && text_equal(conversions[i].name_ending, ending))
            return false;
    }
    return ending != NULL;
}

/* A column whose rows differ in unit, as GPU fields do, makes one family for each. */
static void add_table(const struct exposition *page, const struct table *table)
{
    add_info(page, table);
    for (size_t unit = 0; unit < COUNT_OF(conversions); unit++) {
        if (!is_first_with_its_ending(unit))
            continue;
        for (size_t i = 0; i < table->spec->column_count; i++) {
            const struct column *column = &table->spec->columns[i];
            if (column_is_output(column) && conversions[column->unit].name_ending != NULL)
                add_family(page, table, i, conversions[unit].name_ending);
        }
    }
}

static void add_sample_facts(const struct exposition *page, const struct model *model)
{
    const char *job = model_job(model);
    begin_family(page->out, "hwtop_info", "gauge", "The version, and the node that it runs on.");
    begin_series(page, "hwtop_info", NULL);
    add_label(page->out, "version", HWTOP_VERSION);
    add_label(page->out, "host", model->host);
    if (job != NULL)
        add_label(page->out, "job", job);
    buffer_add_text(page->out, "} 1\n");

    const char *name = "hwtop_sample_timestamp_seconds";
    begin_family(page->out, name, "gauge", "When the sample was taken, in Unix time.");
    begin_series(page, name, NULL);
    buffer_printf(page->out, "} %.3f\n", ns_to_seconds(model->wall_ns));
}

void prometheus_write_sample(struct output *output, const struct board *board)
{
    const struct exposition page = {.out = &output->text,
                                    .simulated = board->model->simulated,
                                    .captured = board->model->captured};
    add_sample_facts(&page, board->model);
    size_t position = 0;
    for (const struct table *table; (table = output_next_table(output, board, &position));) {
        /* Each event would be a series of its own. */
        if (table->count > 0 && !text_equal(table->spec->name, "event"))
            add_table(&page, table);
    }
}
