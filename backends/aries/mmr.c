#include "backends/aries/mmr.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "backends/aries/rules.h"
#include "base/text.h"

enum {
    INDEX_SLOTS = 8192,
    NAME_POOL_BYTES = 128 * 1024
};

struct mmr_builder {
    struct mmr registers[MMR_MAX_COUNT];
    size_t count;
    uint16_t index[INDEX_SLOTS]; /* by the hash of a name: its position plus 1 */
    char names[NAME_POOL_BYTES];
    size_t names_length;
};

static struct mmr_builder builders[2];

enum chip chip_chosen(const struct settings *settings)
{
    return settings_is(settings, "aries.chip", "gemini") ? CHIP_GEMINI : CHIP_ARIES;
}

const char *chip_name(enum chip chip)
{
    return chip == CHIP_GEMINI ? "Gemini" : "Aries";
}

const char *mmr_family_name(enum mmr_family family)
{
    static const char *const names[] = {
        [FAMILY_NIC] = "nic",
        [FAMILY_TILE_STATIC] = "tile_static",
        [FAMILY_TILE_FILTERING] = "tile_filtering",
        [FAMILY_TILE_FILTER_SETUP] = "tile_filter_setup",
    };
    return names[family];
}

const char *mmr_kind_name(enum mmr_kind kind)
{
    static const char *const names[] = {
        [MMR_COUNTER] = "counter",      [MMR_HIGH_WATER] = "high-water", [MMR_STATUS] = "status",
        [MMR_CONFIGURATION] = "config", [MMR_BANK_CONTROL] = "control",  [MMR_SCRATCH] = "scratch",
    };
    return names[kind];
}

/* The slot that holds this name, or the empty one where it would go. */
static uint16_t *slot_of(struct mmr_builder *builder, const char *name)
{
    for (uint32_t probe = hash_text(name);; probe++) {
        uint16_t *slot = &builder->index[probe % INDEX_SLOTS];
        if (*slot == 0 || text_equal(builder->registers[*slot - 1].name, name))
            return slot;
    }
}

static const char *spell(struct mmr_builder *builder, const struct mmr_block *block,
                         const struct mmr_run *run, const char *word, unsigned long number)
{
    if (builder->count == MMR_MAX_COUNT || builder->names_length + MMR_NAME_SIZE > NAME_POOL_BYTES)
        die("the register table has outgrown its room");
    char *name = builder->names + builder->names_length;
    char *out = stpcpy(stpcpy(name, block->prefix), run->prefix);
    for (; *word != ' ' && *word != '\0'; word++) {
        if (*word == '{' || *word == '#')
            out = text_put_number(out, number);
        else
            *out++ = *word;
        if (*word == '{')
            word += strcspn(word, "}");
    }
    builder->names_length += (size_t)(out - name) + 1;
    return name;
}

static void add_run(struct mmr_builder *builder, const struct mmr_block *block,
                    const struct mmr_run *run)
{
    uint32_t address = block->base + run->address;
    for (const char *word = run->names; *word != '\0'; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        const char *range = memchr(word, '{', length);
        char *dots = NULL;
        unsigned long first = range ? strtoul(range + 1, &dots, 10) : 0;
        unsigned long last = range ? strtoul(dots + 2, NULL, 10) : 0;
        for (unsigned long number = first; number <= last; number++) {
            const char *name = spell(builder, block, run, word, number);
            builder->registers[builder->count++] = (struct mmr){
                .name = name,
                .layout = run->layout ? run->layout : block->counter,
                .address = address,
                .family = block->family,
            };
            *slot_of(builder, name) = (uint16_t)builder->count;
            address += run->step ? run->step : 8U;
        }
        word += length;
    }
}

void mmr_add_runs(struct mmr_builder *builder, const struct mmr_block *block,
                  const struct mmr_run *runs)
{
    for (const struct mmr_run *run = runs; run->names; run++)
        add_run(builder, block, run);
}

struct mmr_table mmr_table(enum chip chip)
{
    struct mmr_builder *builder = &builders[chip];
    if (builder->count == 0)
        (chip == CHIP_GEMINI ? gemini_add_registers : aries_add_registers)(builder);
    return (struct mmr_table){.registers = builder->registers, .count = builder->count};
}

const struct mmr *mmr_find(const char *name)
{
    enum chip chip = name[0] == 'G' ? CHIP_GEMINI : CHIP_ARIES;
    struct mmr_table table = mmr_table(chip);
    uint16_t position = *slot_of(&builders[chip], name);
    return position ? &table.registers[position - 1] : NULL;
}

const struct mmr *mmr_find_formatted(const char *format, ...)
{
    char name[MMR_NAME_SIZE];
    va_list args;
    va_start(args, format);
    bool whole = text_vformat(name, sizeof name, format, args);
    va_end(args);
    return whole ? mmr_find(name) : NULL;
}

bool mmr_is_shared(const struct mmr *mmr)
{
    return mmr->family != FAMILY_NIC || text_after(mmr->name + strlen("AR_"), "NL_") != NULL;
}

uint64_t mmr_count_mask(const struct mmr *mmr)
{
    return mmr->layout->count_bits ? LOW_BITS(mmr->layout->count_bits) : ALL_BITS;
}

/* Returns the new length. printf is too slow for the fields of every register at every tick. */
static size_t append(char *out, size_t size, size_t length, const char *text)
{
    while (*text != '\0' && length + 1 < size)
        out[length++] = *text++;
    out[length] = '\0';
    return length;
}

void mmr_decode(const struct mmr *mmr, uint64_t value, char *out, size_t size)
{
    out[0] = '\0';
    size_t length = 0;
    const struct register_field *field = mmr->layout->fields;
    for (; field && field->width_bits; field++) {
        uint64_t bits = register_field_value(field, value);
        bool is_pattern = mmr->layout->kind == MMR_CONFIGURATION && field->width_bits > 16;
        char number[24] = "=";
        if (is_pattern)
            text_format(number, sizeof number, "=0x%" PRIx64, bits);
        else
            text_put_number(number + 1, bits);
        length = append(out, size, length, length > 0 ? " " : "");
        length = append(out, size, length, field->name);
        length = append(out, size, length, number);
    }
}

#define VALUE_TYPE(type_name, ...)                                                                 \
    {                                                                                              \
        .name = (type_name), .metrics = &(const struct metric){.key = "value", __VA_ARGS__},       \
        .metric_count = 1                                                                          \
    }

const struct entity_type mmr_types[MMR_TYPE_COUNT] = {
    VALUE_TYPE("mmr_bits", .kind = METRIC_BITS),
    VALUE_TYPE("mmr_counter", .kind = METRIC_COUNTER),
    VALUE_TYPE("mmr_counter61", .kind = METRIC_COUNTER, .width_bits = 61),
    VALUE_TYPE("mmr_counter48", .kind = METRIC_COUNTER, .width_bits = 48,
               .overflow = OVERFLOW_WRAPS),
};

const struct entity_type *mmr_type(const struct mmr *mmr)
{
    if (mmr->layout->kind != MMR_COUNTER)
        return &mmr_types[0];
    for (size_t i = 1; i < MMR_TYPE_COUNT; i++) {
        if (mmr_types[i].metrics->width_bits == mmr->layout->count_bits)
            return &mmr_types[i];
    }
    die("no entity type counts like %s", mmr->name);
}
