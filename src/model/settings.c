#include "model/settings.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/parse.h"
#include "base/text.h"
#include "model/setting_index.h"
#include "model/typed_units.h"

enum {
    NAME_SIZE = 160,
    WORD_SIZE = 64,
    GUESSES = 509,
    MAX_VALUES = 20000
};

static bool to_number(enum setting_type type, const char *text, double *number)
{
    uint64_t integer;
    if (type == SETTING_DURATION)
        return parse_duration(text, number);
    if (type == SETTING_NUMBER)
        return parse_number(text, number);
    if (!parse_u64(text, &integer))
        return false;
    *number = (double)integer;
    return true;
}

static double number_of(const struct setting *setting, const char *text)
{
    double number;
    return text != NULL && to_number(setting->type, text, &number) ? number : 0;
}

static void add_declaration(struct settings *settings, const struct setting *setting, double number)
{
    const size_t count = ++settings->declaration_count;
    size_t capacity = settings->declaration_capacity;
    settings->fallback_numbers =
        grow_array(settings->fallback_numbers, &capacity, count, sizeof number);
    settings->declarations = grow_array(settings->declarations, &settings->declaration_capacity,
                                        count, sizeof *settings->declarations);
    settings->fallback_numbers[count - 1] = number;
    settings->declarations[count - 1] = setting;
}

void settings_declare(struct settings *settings, const struct setting *list)
{
    if (settings->guesses == NULL)
        settings->guesses = xcalloc(GUESSES, sizeof *settings->guesses);
    for (; list != NULL && list->name != NULL; list++)
        add_declaration(settings, list, number_of(list, list->fallback));
}

static bool declares(const struct setting *setting, const char *name)
{
    if (((setting->name[0] ^ name[0]) & 0x1F) != 0)
        return false;
    return strchr(setting->name, '*') != NULL ? text_glob(setting->name, name)
                                              : text_equal_nocase(setting->name, name);
}

static bool find_declaration(const struct settings *settings, const char *name, size_t *position)
{
    if (settings->declaration_count == 0)
        return false;
    uint16_t *guess = &settings->guesses[(uintptr_t)name % GUESSES];
    *position = *guess;
    if (strcmp(settings->declarations[*guess]->name, name) == 0)
        return true;
    for (*position = 0; *position < settings->declaration_count; ++*position) {
        if (declares(settings->declarations[*position], name)) {
            *guess = (uint16_t)*position;
            return true;
        }
    }
    return false;
}

const struct setting *settings_declaration(const struct settings *settings, const char *name)
{
    size_t position;
    return find_declaration(settings, name, &position) ? settings->declarations[position] : NULL;
}

/* The declared spelling, with a family's `*` replaced by the member that `name` names. */
static void spell_like(const struct setting *setting, const char *name, char out[NAME_SIZE])
{
    const char *star = strchr(setting->name, '*');
    const char *first_dot = strchr(name, '.');
    const char *last_dot = strrchr(name, '.');
    if (star == NULL || first_dot == last_dot)
        text_copy(out, NAME_SIZE, setting->name);
    else
        text_format(out, NAME_SIZE, "%.*s%.*s%s", (int)(star - setting->name), setting->name,
                    (int)(last_dot - first_dot - 1), first_dot + 1, star + 1);
}

static const char *key_of(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot != NULL ? dot + 1 : name;
}

static void explain_unknown(const struct settings *settings, const char *name, struct error *error)
{
    struct spelling nearest = {.typed = name};
    struct spelling same_key = {.typed = name};
    for (size_t i = 0; i < settings->declaration_count; i++) {
        char candidate[NAME_SIZE];
        spell_like(settings->declarations[i], name, candidate);
        spelling_offer(&nearest, candidate);
        if (text_equal_nocase(key_of(candidate), key_of(name)))
            spelling_offer(&same_key, candidate);
    }
    const bool wrong_section = same_key.best[0] != '\0' && nearest.distance > 2;
    error_set(error, "unknown key %s; did you mean %s?", name,
              wrong_section ? same_key.best : nearest.best);
}

/* Copies the next of the space-separated words; NULL when there is none. */
static const char *next_choice(const char *choices, char word[WORD_SIZE])
{
    choices += strspn(choices, " ");
    const size_t length = strcspn(choices, " ");
    text_format(word, WORD_SIZE, "%.*s", (int)length, choices);
    return length > 0 ? choices + length : NULL;
}

static bool check_choice(const struct setting *setting, const char *text, char word[WORD_SIZE],
                         struct error *error)
{
    struct spelling nearest = {.typed = text};
    for (const char *rest = setting->choices; (rest = next_choice(rest, word)) != NULL;) {
        if (text_equal_nocase(word, text))
            return true;
        spelling_offer(&nearest, word);
    }
    return fail(error, "'%s' is not one of: %s; did you mean %s?", text, setting->choices,
                nearest.best);
}

static bool check_number(const struct setting *setting, const char *text, struct error *error)
{
    double number;
    if (!to_number(setting->type, text, &number))
        return fail(error, "'%s' is not %s", text,
                    setting->type == SETTING_DURATION ? "a duration such as 2, 0.5, 500ms or 5min"
                    : setting->type == SETTING_NUMBER ? "a number such as 2, 0.5 or 1500"
                                                      : "a whole number such as 8 or 0x1f");
    const char *unit = setting->type == SETTING_DURATION ? " s" : "";
    const bool is_limited = setting->minimum != 0 || setting->maximum != 0;
    if (is_limited && number < setting->minimum)
        return fail(error, "%s is too small: the least is %.15g%s", text, setting->minimum, unit);
    if (setting->maximum != 0 && number > setting->maximum)
        return fail(error, "%s is too large: the most is %.15g%s", text, setting->maximum, unit);
    return true;
}

/* Gives `word` the plain number if `text` has a unit or a prefix that fits. */
static const char *without_unit(const struct setting *setting, const char *text,
                                char word[WORD_SIZE])
{
    double number;
    if (setting->type == SETTING_DURATION || to_number(setting->type, text, &number) ||
        parse_number(text, &number) || !unit_parse_for_key(text, setting->name, &number))
        return text;
    text_format(word, WORD_SIZE, "%.15g", number);
    return to_number(setting->type, word, &number) ? word : text;
}

/* On success `*text` is the spelling to store, possibly in `word`. */
static bool check_value(const struct setting *setting, const char **text, char word[PATH_MAX],
                        struct error *error)
{
    bool flag;
    switch (setting->type) {
    case SETTING_BOOL:
        if (!parse_bool(*text, &flag))
            return fail(error, "'%s' is neither yes nor no (true, false, on and off also do)",
                        *text);
        *text = flag ? "yes" : "no";
        break;
    case SETTING_CHOICE:
        if (!check_choice(setting, *text, word, error))
            return false;
        *text = word;
        break;
    case SETTING_INTEGER:
    case SETTING_NUMBER:
    case SETTING_DURATION:
        *text = without_unit(setting, *text, word);
        if (!check_number(setting, *text, error))
            return false;
        break;
    case SETTING_PATH:
    case SETTING_LIBRARY:
        if (!file_expand_home(word, PATH_MAX, *text, error))
            return false;
        *text = word;
        break;
    case SETTING_TEXT:
        break;
    }
    return setting->check == NULL || setting->check(*text, error);
}

/* The name of a value of [family.NAME] up to its key, as "family.NAME"; NULL for any other. */
static char *section_of(const struct setting_value *value, char out[NAME_SIZE])
{
    if (strstr(value->declaration->name, ".*.") == NULL)
        return NULL;
    text_format(out, NAME_SIZE, "%.*s", (int)(key_of(value->name) - value->name), value->name);
    return out;
}

/* Under its name; and the first of a [family.NAME] also under "family.NAME." and "family". */
static void add_to_index(struct settings *settings, size_t position)
{
    const struct setting_value *value = &settings->values[position];
    char section[NAME_SIZE];
    size_t earlier;
    setting_index_add(&settings->index, value->name, position);
    if (section_of(value, section) == NULL ||
        setting_index_find(settings->index, section, 0, &earlier))
        return;
    setting_index_add(&settings->index, section, position);
    section[strcspn(section, ".")] = '\0';
    setting_index_add(&settings->index, section, position);
}

static void store(struct settings *settings, const struct setting *setting, const char *name,
                  const char *text)
{
    settings->values = grow_array(settings->values, &settings->capacity, settings->count + 1,
                                  sizeof *settings->values);
    settings->values[settings->count++] = (struct setting_value){
        .declaration = setting,
        .name = xstrdup(name),
        .number = number_of(setting, text),
        .text = xstrdup(text),
    };
    add_to_index(settings, settings->count - 1);
    settings->version++;
}

static struct setting_value *find_value(const struct settings *settings, const char *name,
                                        size_t index)
{
    size_t position;
    return setting_index_find(settings->index, name, index, &position) ? &settings->values[position]
                                                                       : NULL;
}

bool settings_assign(struct settings *settings, const char *name, const char *text,
                     struct error *error)
{
    const struct setting *setting = settings_declaration(settings, name);
    if (setting == NULL || strlen(name) >= NAME_SIZE) {
        explain_unknown(settings, name, error);
        return false;
    }
    char spelled[NAME_SIZE];
    char word[PATH_MAX];
    spell_like(setting, name, spelled);
    if (text[0] == '\0' && (setting->fallback == NULL || setting->fallback[0] == '\0')) {
        settings_unset(settings, spelled);
        return true;
    }
    if (!check_value(setting, &text, word, error))
        return fail(error, "%s: %s", spelled, error->text);

    struct setting_value *old = setting->repeatable ? NULL : find_value(settings, spelled, 0);
    if (old != NULL) {
        char *copy = xstrdup(text);
        free(old->text);
        old->text = copy;
        old->number = number_of(setting, copy);
        settings->version++;
    } else if (settings->count < MAX_VALUES) {
        store(settings, setting, spelled, text);
    } else {
        return fail(error, "%s: more than the limit of %d values", spelled, MAX_VALUES);
    }
    return true;
}

void settings_keep(struct settings *settings, setting_filter_fn *is_kept, const void *context)
{
    const size_t count = settings->count;
    setting_index_free(&settings->index);
    settings->count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct setting_value value = settings->values[i];
        if (is_kept(&value, context)) {
            settings->values[settings->count] = value;
            add_to_index(settings, settings->count++);
        } else {
            free(value.name);
            free(value.text);
        }
    }
    settings->version += settings->count != count;
}

static bool has_other_name(const struct setting_value *value, const void *name)
{
    return name != NULL && !text_equal_nocase(value->name, name);
}

void settings_unset(struct settings *settings, const char *name)
{
    if (name == NULL || find_value(settings, name, 0) != NULL)
        settings_keep(settings, has_other_name, name);
}

static size_t declared_at(const struct settings *settings, const char *name)
{
    size_t position;
    if (!find_declaration(settings, name, &position))
        die("the setting %s is not declared", name);
    return position;
}

static const struct setting *declared(const struct settings *settings, const char *name)
{
    return settings->declarations[declared_at(settings, name)];
}

void settings_cycle(struct settings *settings, const char *name)
{
    const struct setting *setting = declared(settings, name);
    const char *choices = setting->type == SETTING_BOOL ? "no yes" : setting->choices;
    char word[WORD_SIZE];
    const char *rest = choices;
    do {
        rest = next_choice(rest, word);
    } while (rest != NULL && !settings_is(settings, name, word));
    if (rest == NULL || next_choice(rest, word) == NULL)
        next_choice(choices, word);
    struct error ignored;
    settings_assign(settings, name, word, &ignored);
}

void settings_copy(struct settings *to, const struct settings *from)
{
    struct settings copy = {.version = to->version + 1};
    settings_declare(&copy, NULL);
    for (size_t i = 0; i < from->declaration_count; i++)
        add_declaration(&copy, from->declarations[i], from->fallback_numbers[i]);
    for (size_t i = 0; i < from->count; i++)
        store(&copy, from->values[i].declaration, from->values[i].name, from->values[i].text);
    settings_free(to);
    *to = copy;
}

void settings_free(struct settings *settings)
{
    settings_unset(settings, NULL);
    free(settings->values);
    free(settings->declarations);
    free(settings->fallback_numbers);
    free(settings->guesses);
    *settings = (struct settings){0};
}

const char *settings_text(const struct settings *settings, const char *name)
{
    const struct setting_value *value = find_value(settings, name, 0);
    if (value != NULL)
        return value->text;
    const char *fallback = declared(settings, name)->fallback;
    return fallback != NULL ? fallback : "";
}

bool settings_is(const struct settings *settings, const char *name, const char *text)
{
    return text_equal(settings_text(settings, name), text);
}

bool settings_bool(const struct settings *settings, const char *name)
{
    bool flag = false;
    return parse_bool(settings_text(settings, name), &flag) && flag;
}

uint64_t settings_integer(const struct settings *settings, const char *name)
{
    uint64_t integer;
    return parse_u64(settings_text(settings, name), &integer) ? integer : 0;
}

double settings_number(const struct settings *settings, const char *name)
{
    const struct setting_value *value = find_value(settings, name, 0);
    return value != NULL ? value->number : settings->fallback_numbers[declared_at(settings, name)];
}

const char *settings_nth(const struct settings *settings, const char *name, size_t index)
{
    const struct setting_value *value = find_value(settings, name, index);
    return value != NULL ? value->text : NULL;
}

bool settings_member(const struct settings *settings, const char *family, size_t index, char *out,
                     size_t size)
{
    const struct setting_value *value = find_value(settings, family, index);
    if (value == NULL)
        return false;
    const char *member = value->name + strlen(family) + 1;
    text_format(out, size, "%.*s", (int)(key_of(member) - member) - 1, member);
    return true;
}

bool settings_has_member(const struct settings *settings, const char *family, const char *member)
{
    char section[NAME_SIZE];
    return text_format(section, sizeof section, "%s.%s.", family, member) &&
           find_value(settings, section, 0) != NULL;
}
