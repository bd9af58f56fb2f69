/* The `pcie` table: one row for each function, in the order of the tree. */
#include "views/pcie/tables.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "backends/pcie/config.h"
#include "base/parse.h"
#include "base/text.h"

enum {
    KNOWN_AS,
    TITLE,
    RATE,
    VERDICT,
    MAX_RATE,
    PATH,
    RX,
    TX,
    USE,
    USE_HISTORY,
    ERROR_RISE,
    NUMA_NODE,
    DRIVER,
    SLOT,
    NAME,
    CLASS,
    VENDOR_ID,
    DEVICE_ID,
    SUBSYSTEM_VENDOR_ID,
    SUBSYSTEM_DEVICE_ID,
    CLASS_CODE,
    REVISION,
    PARENT,
    SPEED,
    WIDTH,
    MAX_SPEED,
    MAX_WIDTH,
    BOTTLENECK,
    MPS,
    MRRS,
    CORRECTABLE,
    NONFATAL,
    FATAL,
    CORRECTABLE_RATE,
};

#define DETAIL .style = COLUMN_DETAIL

static const struct column columns[] = {
    [KNOWN_AS] = {"known_as", "KNOWN AS", UNIT_TEXT, "Its GPU number, interface or drive name.",
                  .min_width = 8, .priority = 1},
    [TITLE] = {"title", "DEVICE", UNIT_TEXT, "Its name in pci.ids, else its class and IDs.",
               .style = COLUMN_SCREEN, .min_width = 24},
    [RATE] = {"rate", "LINK", UNIT_TEXT,
              "Generation and lanes now. For a GPU behind its card's own switch, the card's link.",
              .style = COLUMN_SCREEN},
    [VERDICT] = {"link", "STATE", UNIT_TEXT,
                 "ok: at its own maximum. limited: at the other end's lower maximum. degraded: "
                 "below what both ends allow, on the way to a GPU, a fabric adapter or an NVMe "
                 "drive, or fallen while watched. reduced: the same for another device, which "
                 "boards often wire so. accepted: named in pcie.accept. idle: a resting GPU has "
                 "lowered its link. asleep: "
                 "suspended, and left so. down: a device is there but has no link."},
    [MAX_RATE] = {"max_rate", "MAX", UNIT_TEXT, "The most that this end can do.",
                  .style = COLUMN_SCREEN, .priority = 5},
    [PATH] = {"path_bytes_per_s", "PATH", UNIT_BYTES_PER_S,
              "Each way through the narrowest hop to the root: GT/s x lanes x line code / 8. "
              "Packet headers take a further tenth or so.",
              .priority = 4},
    [RX] = {"rx_bytes_per_s", "TO DEV", UNIT_BYTES_PER_S,
            "Traffic to the device: a GPU's own count, or what a NIC sends to the network.",
            .priority = 7},
    [TX] = {"tx_bytes_per_s", "FROM DEV", UNIT_BYTES_PER_S,
            "Traffic from the device: a GPU's own count, or what a NIC gets from the network.",
            .priority = 7},
    [USE] = {"util_pct", "USE", UNIT_PERCENT, "The busier direction / path_bytes_per_s.",
             .priority = 3, .history = 24},
    [USE_HISTORY] = {"util_history", "HISTORY", UNIT_PERCENT, "The share of the link in use.",
                     .style = COLUMN_SPARKLINE, .of = USE, .priority = 10},
    [ERROR_RISE] = {"aer_rise", "+ERR", UNIT_COUNT,
                    "AER errors of any severity since hwtop started, or since the baseline.",
                    .priority = 2},
    [NUMA_NODE] = {"numa_node", "NUMA", UNIT_INDEX, "The memory node nearest to it.",
                   .priority = 6},
    [DRIVER] = {"driver", "DRIVER", UNIT_TEXT, "The kernel driver in use.", .priority = 8},
    [SLOT] = {"slot", "SLOT", UNIT_TEXT, "Firmware's name for the card's slot.", .priority = 9},
    [NAME] = {"name", "NAME", UNIT_TEXT, "Vendor and device, as lspci names them.", DETAIL},
    [CLASS] = {"class", "CLASS", UNIT_TEXT, "The kind of device.", DETAIL},
    [VENDOR_ID] = {"vendor_id", "VENDOR ID", UNIT_HEX, "The chip's maker.", DETAIL},
    [DEVICE_ID] = {"device_id", "DEVICE ID", UNIT_HEX, "The chip.", DETAIL},
    [SUBSYSTEM_VENDOR_ID] = {"subsystem_vendor_id", "CARD VENDOR", UNIT_HEX, "The card's maker.",
                             DETAIL},
    [SUBSYSTEM_DEVICE_ID] = {"subsystem_device_id", "CARD ID", UNIT_HEX, "The card.", DETAIL},
    [CLASS_CODE] = {"class_code", "CLASS CODE", UNIT_HEX, "Class, subclass and interface.", DETAIL},
    [REVISION] = {"revision", "REVISION", UNIT_HEX, "The chip's revision.", DETAIL},
    [PARENT] = {"parent", "PARENT", UNIT_TEXT, "The bridge above it.", DETAIL},
    [SPEED] = {"speed_gts", "SPEED", UNIT_GTS, "Transfers on each lane, as this function reports.",
               DETAIL},
    [WIDTH] = {"width", "WIDTH", UNIT_LANES, "Lanes in use, as this function reports.", DETAIL},
    [MAX_SPEED] = {"max_speed_gts", "MAX SPEED", UNIT_GTS, "This function's highest speed.",
                   DETAIL},
    [MAX_WIDTH] = {"max_width", "MAX WIDTH", UNIT_LANES, "This function's lanes.", DETAIL},
    [BOTTLENECK] = {"bottleneck", "BOTTLENECK", UNIT_TEXT,
                    "The lower end of the narrowest hop to the root.", DETAIL},
    [MPS] = {"mps_bytes", "MPS", UNIT_BYTES, "The largest payload of one packet.", DETAIL},
    [MRRS] = {"mrrs_bytes", "MRRS", UNIT_BYTES, "The largest read that it may request.", DETAIL},
    [CORRECTABLE] = {"aer_correctable", "CORRECTABLE", UNIT_COUNT,
                     "Errors since boot that the link has repaired.", DETAIL, .is_total = true},
    [NONFATAL] = {"aer_nonfatal", "NON-FATAL", UNIT_COUNT,
                  "Errors since boot that have lost a transaction.", DETAIL, .is_total = true},
    [FATAL] = {"aer_fatal", "FATAL", UNIT_COUNT, "Errors since boot that have needed a link reset.",
               DETAIL, .is_total = true},
    [CORRECTABLE_RATE] = {"aer_correctable_per_s", "CORRECTABLE/s", UNIT_PER_S,
                          "The rise of aer_correctable / time.", DETAIL},
};

/* For a node without pci.ids. */
static const char *class_name(const struct pcie_node *node)
{
    static const char *const names[] = {
        [0x01] = "Storage controller",    [0x02] = "Network controller",
        [0x03] = "Display controller",    [0x04] = "Multimedia controller",
        [0x05] = "Memory controller",     [0x06] = "Bridge",
        [0x08] = "System peripheral",     [0x0b] = "Processor",
        [0x0c] = "Serial bus controller", [0x11] = "Signal processor",
        [0x12] = "Accelerator",
    };
    const char *name = entity_text(node->entity, "class");
    if (name == NULL && node->class_code >> 16 < COUNT_OF(names))
        name = names[node->class_code >> 16];
    return name != NULL ? name : "Device";
}

static void set_or_blank(struct row *row, size_t column, struct reading reading)
{
    if (reading.missing != NULL)
        row_set_none(row, column, reading.missing);
    else
        row_set(row, column, reading);
}

static void set_text_or_blank(struct row *row, size_t column, const struct entity *entity,
                              const char *key)
{
    const char *text = entity_text(entity, key);
    if (text != NULL)
        row_set_text(row, column, text);
    else
        row_set_none(row, column, entity_missing(entity, key));
}

/* pci.ids names a GPU or an adapter by its chip, and then the product: "GH100 [H100 SXM5 80GB]". */
static void set_title(struct row *row, const struct pcie_node *node, const char *name)
{
    const char *product = strchr(name, '[');
    if (product != NULL && (node->is_gpu || node->is_fabric_adapter))
        row_printf(row, TITLE, "%.*s", (int)strcspn(product + 1, "]"), product + 1);
    else
        row_set_text(row, TITLE, name);
}

static void set_names(struct row *row, const struct pcie_node *node)
{
    const char *vendor = entity_text(node->entity, "vendor");
    const char *device = entity_text(node->entity, "device");
    const char *class = class_name(node);
    row_set_text(row, CLASS, class);
    if (vendor != NULL && device != NULL) {
        row_printf(row, NAME, "%s %s", vendor, device);
        set_title(row, node, device);
    } else {
        unsigned device_id = node->device_id;
        row_printf(row, TITLE, "%s %04x:%04x", class, node->vendor_id, device_id);
        if (vendor != NULL)
            row_printf(row, NAME, "%s Device %04x", vendor, device_id);
        else
            row_printf(row, NAME, "Device %04x:%04x", node->vendor_id, device_id);
    }
    row->name = row->cells[NAME].text;
    row->alias = node->known_as[0] != '\0' ? node->known_as : NULL;
    if (row->alias != NULL)
        row_set_text(row, KNOWN_AS, node->known_as);
    else
        row_set_none(row, KNOWN_AS, "no other name");
}

static void set_identity(struct row *row, const struct pcie_node *node)
{
    const struct entity *entity = node->entity;
    set_names(row, node);
    row_set_hex(row, VENDOR_ID, entity_word(entity, "vendor_id"), 4);
    row_set_hex(row, DEVICE_ID, entity_word(entity, "device_id"), 4);
    row_set_hex(row, SUBSYSTEM_VENDOR_ID, entity_word(entity, "subsystem_vendor_id"), 4);
    row_set_hex(row, SUBSYSTEM_DEVICE_ID, entity_word(entity, "subsystem_device_id"), 4);
    row_set_hex(row, CLASS_CODE, entity_word(entity, "class_code"), 6);
    row_set_hex(row, REVISION, entity_word(entity, "revision"), 2);
    set_or_blank(row, NUMA_NODE, entity_number(entity, "numa_node"));
    set_text_or_blank(row, DRIVER, entity, "driver");
    set_text_or_blank(row, SLOT, pcie_outer_end(node)->entity, "slot");
    set_text_or_blank(row, PARENT, entity, "parent");
}

static void set_rate(struct row *row, size_t column, struct pcie_rate rate, bool is_meaningful)
{
    if (is_meaningful && pcie_rate_is_known(rate))
        row_set_text(row, column, PCIE_RATE_STRING(rate));
    else
        row_set_none(row, column, "no link");
}

/* The tree knows of speeds that the registers cannot spell. */
static void set_speed(struct row *row, size_t column, struct pcie_rate rate,
                      const struct entity *entity, const char *key)
{
    set_or_blank(row, column,
                 rate.speed_gts > 0 ? reading_of(rate.speed_gts) : entity_number(entity, key));
}

static void set_link(struct row *row, const struct pcie_node *node)
{
    const struct pcie_node *outer = pcie_outer_end(node);
    bool is_fiction = (node->card != NULL && node->faces_down) || node->is_made_up;
    bool is_empty = node->faces_down && node->child == NULL;
    set_rate(row, RATE, outer->now, !is_fiction && !is_empty && node->verdict != PCIE_DOWN);
    set_rate(row, MAX_RATE, outer->max, !is_fiction);
    if (node->verdict == PCIE_NO_VERDICT) {
        row_set_none(row, VERDICT, node->no_verdict);
    } else {
        row_set_text(row, VERDICT, pcie_verdict_name(node->verdict));
        row_set_role(row, VERDICT, pcie_verdict_role(node->verdict));
    }
    if (node->stale != NULL) {
        row_set_missing(row, SPEED, node->stale);
        row_set_missing(row, WIDTH, node->stale);
    } else {
        set_speed(row, SPEED, node->now, node->entity, "speed_gts");
        set_or_blank(row, WIDTH, entity_number(node->entity, "width"));
    }
    set_speed(row, MAX_SPEED, node->max, node->entity, "max_speed_gts");
    set_or_blank(row, MAX_WIDTH, entity_number(node->entity, "max_width"));
}

static void set_traffic(struct row *row, const struct pcie_node *node)
{
    const struct pcie_node *hop = NULL;
    struct reading path =
        pcie_is_bridge(node) ? reading_missing("a bridge") : pcie_path_bytes_per_s(node, &hop);
    struct reading busier = reading_add(node->rx_bytes_per_s, node->tx_bytes_per_s);
    if (busier.missing == NULL)
        busier.value = fmax(node->rx_bytes_per_s.value, node->tx_bytes_per_s.value);
    set_or_blank(row, PATH, path);
    if (hop != NULL)
        row_set_text(row, BOTTLENECK, hop->id);
    else
        row_set_none(row, BOTTLENECK, path.missing);
    void (*set)(struct row *, size_t, struct reading) =
        node->has_traffic_source ? row_set : set_or_blank;
    set(row, RX, node->rx_bytes_per_s);
    set(row, TX, node->tx_bytes_per_s);
    set(row, USE, reading_scale(reading_ratio(busier, path, "no link"), 100));
}

static void set_payload(struct row *row, const struct pcie_node *node)
{
    struct word control = node->device_control;
    if (control.missing != NULL) {
        row_set_none(row, MPS, control.missing);
        row_set_none(row, MRRS, control.missing);
        return;
    }
    row_set_integer(row, MPS, node->mps_bytes);
    row_set_integer(row, MRRS, pci_payload_bytes(pci_bits(control.bits, 14, 12)));
    if (pcie_path_mps_mismatch(node) == node)
        row_set_role(row, MPS, ROLE_WARNING);
}

/* Returns whether it has ever had an error. */
static bool set_errors(struct row *row, const struct pcie_node *node)
{
    struct reading rise = reading_of(0);
    enum role role = ROLE_DIM;
    bool has_errors = false;
    if (node->errors == NULL) {
        for (size_t column = CORRECTABLE; column <= CORRECTABLE_RATE; column++)
            row_set_none(row, column, "no AER");
        row_set_none(row, ERROR_RISE, "no AER");
        return false;
    }
    for (size_t i = 0; i < PCIE_SEVERITY_COUNT; i++) {
        struct word count = entity_word(node->errors, pcie_severities[i]);
        row_set_word(row, CORRECTABLE + i, count);
        has_errors |= count.missing == NULL && count.bits > 0;
        if (node->rises[i].missing == NULL && node->rises[i].value > 0)
            role = i == PCIE_CORRECTABLE ? ROLE_WARNING : ROLE_CRITICAL;
        rise = reading_add(rise, node->rises[i]);
    }
    row_set(row, CORRECTABLE_RATE, node->correctable_per_s);
    row_set(row, ERROR_RISE, rise);
    row_set_role(row, ERROR_RISE, role);
    return has_errors;
}

/* A name may come after its row, and watches look for names only when the membership changes. */
static void note_names(struct table *table, struct pcie_tree *tree)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < tree->count; i++)
        hash = hash * 31 + hash_text(tree->nodes[i].known_as);
    table->membership += hash != tree->names_hash;
    tree->names_hash = hash;
}

static void build(struct table *table, const struct scene *scene)
{
    if (table->state == NULL)
        table->state = xcalloc(1, sizeof(struct pcie_tree));
    struct pcie_tree *tree = table->state;
    pcie_tree_build(tree, scene);
    table->unlisted_count = tree->left_out_count;
    for (struct pcie_node *node = tree->first_root; node != NULL; node = pcie_tree_next(node)) {
        struct row *row = node->row = table_row(table, node->id);
        set_identity(row, node);
        set_link(row, node);
        set_traffic(row, node);
        set_payload(row, node);
        node->is_troubled = set_errors(row, node) || node->verdict == PCIE_DEGRADED ||
                            node->verdict == PCIE_DOWN || pcie_path_mps_mismatch(node) == node ||
                            pcie_has_latched_errors(node);
    }
    note_names(table, tree);
    pcie_outline(table, tree, scene);
}

static bool register_of(const struct row *row, char *out, size_t size)
{
    return text_format(out, size, "%s/", row->id);
}

/* 3B:00.0 is 0000:3b:00.0, and the GPU view's gpu1 is GPU 1. */
static void respell(char *pattern, size_t size)
{
    struct pci_address address;
    uint64_t number;
    if (size >= PCI_ADDRESS_SIZE && pci_address_parse(pattern, &address))
        pci_address_format(pattern, address);
    else if (text_glob("gpu[0-9]*", pattern) && parse_u64(pattern + strlen("gpu"), &number))
        text_format(pattern, size, "GPU %" PRIu64, number);
}

static size_t watch_column_of(const struct row *row)
{
    if (row->cells[USE].type != CELL_NONE)
        return USE;
    return row->cells[CORRECTABLE].type != CELL_NONE ? CORRECTABLE_RATE : SPEED;
}

const struct table_spec pcie_table = {
    .name = "pcie",
    .help = "Every PCI function, below the bridge that leads to it.",
    .id_heading = "ADDRESS",
    TABLE_COLUMNS(columns),
    .watch_column = USE,
    .demands_ids = true,
    .build = build,
    .detail = pcie_write_detail,
    .register_of = register_of,
    .respell = respell,
    .watch_column_of = watch_column_of,
    .free_state = pcie_tree_free,
};
