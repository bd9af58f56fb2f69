#include "table/watch_spec.h"

#include <string.h>

#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"
#include "model/typed_units.h"
#include "table/lookup.h"

static const char *const OPERATORS[] = {
    [COMPARE_NOTHING] = "", [COMPARE_AT_LEAST] = ">=", [COMPARE_AT_MOST] = "<=",
    [COMPARE_EQUAL] = "==", [COMPARE_UNEQUAL] = "!=",  [COMPARE_ABOVE] = ">",
    [COMPARE_BELOW] = "<",
};

/* How far an event such as uncore_cha/event=1,umask=3/ reaches, in which `=` and `,` are plain. */
static size_t terms_length(const char *text)
{
    const size_t start = strcspn(text, "/,= ");
    if (text[start] != '/')
        return 0;
    const size_t end = start + 1 + strcspn(text + start + 1, "/ ");
    return text[end] == '/' && memchr(text + start, '=', end - start) != NULL ? end : 0;
}

static char *find_operator(char *text)
{
    for (char *at = text + terms_length(text); *at != '\0'; at++) {
        if (*at == '\\' && at[1] != '\0')
            at++;
        else if (strchr("<>=", *at) != NULL || (at[0] == '!' && at[1] == '='))
            return at;
    }
    return NULL;
}

static bool parse_threshold(const char *number, struct watch_spec *spec, struct error *error)
{
    const struct column *column = &spec->table->columns[spec->terms.column];
    if (unit_parse(number, column->unit, &spec->terms.threshold))
        return true;
    error_set(error, "'%s' is not a number such as 200, 1.5e9 or 20G", number);
    return unit_name(column->unit)[0] != '\0' &&
           fail(error, "%s; %s is in %s", error->text, column->key, unit_name(column->unit));
}

/* Leaves `*number` at the threshold, whose unit is not known yet. */
static bool parse_condition(char *text, struct watch_terms *terms, const char **number,
                            struct error *error)
{
    size_t length = 1;
    terms->comparison = COMPARE_EQUAL;
    for (size_t i = 1; i < COUNT_OF(OPERATORS); i++) {
        if (text_after(text, OPERATORS[i]) != NULL) {
            terms->comparison = (enum comparison)i;
            length = strlen(OPERATORS[i]);
            break;
        }
    }
    char *duration = strcasestr(text, " for ");
    if (duration != NULL) {
        double seconds;
        *duration = '\0';
        duration += strlen(" for ");
        if (!parse_duration(duration, &seconds) || seconds > 1e9)
            return fail(error, "'%s' is not a duration such as 5s", duration);
        terms->hold_ns = seconds_to_ns(seconds);
    }
    *number = text_trim(text + length);
    return true;
}

static bool is_graphable(const struct column *column)
{
    return column_is_output(column) && column->unit != UNIT_TEXT;
}

static bool find_key(const struct table_spec *table, const char *key, size_t *column,
                     struct error *error)
{
    struct spelling nearest = {.typed = key};
    for (size_t i = 0; i < table->column_count; i++) {
        if (!is_graphable(&table->columns[i]) && i != table->watch_column)
            continue;
        *column = i;
        if (text_equal_nocase(table->columns[i].key, key))
            return true;
        spelling_offer(&nearest, table->columns[i].key);
    }
    return fail(error, "the table %s has no number called '%s'; did you mean %s?", table->name, key,
                nearest.best);
}

/* Takes the key off the end of the pattern. Without a condition, any other word stays in it. */
static bool parse_key(char *pattern, struct watch_spec *spec, struct error *error)
{
    const bool is_required = spec->terms.comparison != COMPARE_NOTHING;
    char *space = strrchr(pattern, ' ');
    if (space == NULL || space[-1] == '\\')
        return !is_required ||
               fail(error, "a condition needs a key, as in '%s:* %s > 200'", spec->table->name,
                    spec->table->columns[spec->table->watch_column].key);
    spec->terms.has_column = find_key(spec->table, space + 1, &spec->terms.column, error);
    if (spec->terms.has_column)
        *space = '\0';
    else
        spec->terms.column = 0;
    return spec->terms.has_column || !is_required;
}

/* The length of the first pattern in a list. "*Devices, Inc*" is one, and so is "s[0,1]". */
static size_t first_length(const char *list)
{
    const char *at = list + terms_length(list);
    for (; *at != '\0' && (*at != ',' || (at[1] == ' ' && text_is_glob(list))); at++) {
        if (*at == '\\' && at[1] != '\0')
            at++;
        else if (*at == '[' && strchr(at, ']') != NULL)
            at = strchr(at, ']');
    }
    return (size_t)(at - list);
}

static bool is_list(const struct watch_spec *spec)
{
    return spec->pattern[first_length(spec->pattern)] != '\0';
}

static void respell(struct watch_spec *spec)
{
    if (spec->table->respell != NULL)
        spec->table->respell(spec->pattern, sizeof spec->pattern);
}

bool watch_spec_next(const struct watch_spec *list, size_t *offset, struct watch_spec *spec)
{
    *offset += is_list(list) ? strspn(list->pattern + *offset, ", ") : 0;
    const size_t length = first_length(list->pattern + *offset);
    *spec = *list;
    if (is_list(list)) {
        text_format(spec->pattern, sizeof spec->pattern, "%.*s", (int)length,
                    list->pattern + *offset);
        text_trim(spec->pattern);
        respell(spec);
    }
    *offset += length;
    return length > 0;
}

static bool parse_parts(char *text, struct watch_spec *spec, struct error *error)
{
    const char *name = text_trim(strsep(&text, ":"));
    if (text == NULL)
        return fail(error, "expected TABLE:PATTERN, as in 'socket:*' or gpu_field:500");
    spec->table = table_spec_named(name, error);
    if (spec->table == NULL)
        return false;
    char *condition = find_operator(text);
    const char *number = NULL;
    if (condition != NULL) {
        if (!parse_condition(condition, &spec->terms, &number, error))
            return false;
        *condition = '\0';
    }
    char *pattern = text_trim(text);
    if (!parse_key(pattern, spec, error) ||
        (number != NULL && !parse_threshold(number, spec, error)))
        return false;
    if (pattern[strspn(pattern, ", ")] == '\0')
        return fail(error, "the pattern is empty; * matches every row");
    if (!text_copy(spec->pattern, sizeof spec->pattern, text_trim(pattern)))
        return fail(error, "the pattern is longer than %d bytes", WATCH_PATTERN_SIZE - 1);
    if (!is_list(spec))
        respell(spec);
    return true;
}

bool watch_spec_parse(const char *text, struct watch_spec *spec, struct error *error)
{
    char copy[WATCH_SPEC_SIZE];
    *spec = (struct watch_spec){0};
    if (!text_copy(copy, sizeof copy, text))
        return fail(error, "a watch is longer than %d bytes", WATCH_SPEC_SIZE - 1);
    for (char *blank = copy; (blank = strpbrk(blank, "\t\n\v\f\r")) != NULL;)
        *blank = ' ';
    return parse_parts(copy, spec, error) || fail(error, "watch '%s': %s", text, error->text);
}

void watch_spec_of_row(const struct table_spec *table, const char *id, struct watch_spec *spec)
{
    *spec = (struct watch_spec){.table = table};
    for (size_t length = 0; *id != '\0' && length + 2 < sizeof spec->pattern; id++) {
        if (strchr("*?[\\<>=, ", *id) != NULL)
            spec->pattern[length++] = '\\';
        spec->pattern[length++] = *id;
    }
}

void watch_condition_format(const struct watch_terms *terms, char *out, size_t size)
{
    out[0] = '\0';
    if (terms->comparison != COMPARE_NOTHING)
        text_format(out, size, "%s %.15g", OPERATORS[terms->comparison], terms->threshold);
    if (terms->hold_ns > 0)
        text_append(out, size, " for %.15gs", ns_to_seconds(terms->hold_ns));
}

void watch_spec_format(const struct watch_spec *spec, char out[WATCH_SPEC_SIZE])
{
    char condition[80];
    watch_condition_format(&spec->terms, condition, sizeof condition);
    text_format(out, WATCH_SPEC_SIZE, "%s:%s", spec->table->name, spec->pattern);
    if (spec->terms.has_column)
        text_append(out, WATCH_SPEC_SIZE, " %s", spec->table->columns[spec->terms.column].key);
    if (condition[0] != '\0')
        text_append(out, WATCH_SPEC_SIZE, " %s", condition);
}

bool watch_condition_holds(const struct watch_terms *terms, double value)
{
    switch (terms->comparison) {
    case COMPARE_AT_LEAST:
        return value >= terms->threshold;
    case COMPARE_AT_MOST:
        return value <= terms->threshold;
    case COMPARE_EQUAL:
        return value == terms->threshold;
    case COMPARE_UNEQUAL:
        return value != terms->threshold;
    case COMPARE_ABOVE:
        return value > terms->threshold;
    case COMPARE_BELOW:
        return value < terms->threshold;
    case COMPARE_NOTHING:
        break;
    }
    return false;
}
