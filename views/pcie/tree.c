#include "views/pcie/tree.h"

#include <stdlib.h>
#include <string.h>

#include "backends/pcie/config.h"
#include "base/text.h"

const char *const pcie_severities[PCIE_SEVERITY_COUNT] = {"correctable", "nonfatal", "fatal"};

static uint32_t or_zero(struct word word)
{
    return word.missing == NULL ? (uint32_t)word.bits : 0;
}

struct word pcie_live_word(const struct pcie_node *node, const char *key)
{
    return node->stale != NULL ? (struct word){.missing = node->stale}
                               : entity_word(node->entity, key);
}

uint32_t pcie_live_bits(const struct pcie_node *node, const char *key)
{
    return or_zero(pcie_live_word(node, key));
}

static bool is_zero(const struct pcie_node *node, const char *key)
{
    struct word word = pcie_live_word(node, key);
    return word.missing == NULL && word.bits == 0;
}

struct pcie_rate pcie_read_rate(const struct entity *entity, const char *speed, const char *width)
{
    struct reading gts = entity_number(entity, speed);
    return (struct pcie_rate){gts.missing == NULL ? gts.value : 0,
                              or_zero(entity_word(entity, width))};
}

static void read_node(struct pcie_node *node, const struct entity *entity)
{
    const char *names = entity_text(entity, "kernel_names");
    enum source_state state = entity_source(entity)->state;
    node->entity = entity;
    node->stale = state != SOURCE_OK ? source_state_name(state) : NULL;
    struct word control = node->device_control = pcie_live_word(node, "device_control");
    text_copy(node->id, sizeof node->id, entity->key);
    text_copy(node->known_as, sizeof node->known_as, names != NULL ? names : "");
    node->class_code = or_zero(entity_word(entity, "class_code"));
    node->vendor_id = or_zero(entity_word(entity, "vendor_id"));
    node->device_id = or_zero(entity_word(entity, "device_id"));
    node->faces_down = or_zero(entity_word(entity, "faces_down"));
    node->is_virtual = entity_text(entity, "physical_function") != NULL;
    node->is_asleep = pcie_live_bits(node, "asleep");
    node->is_silent = pcie_live_bits(node, "silent");
    node->has_no_lanes = is_zero(node, "width");
    node->is_inactive = node->faces_down && is_zero(node, "link_active");
    node->has_card = node->is_inactive && pcie_live_bits(node, "card_present");
    if (node->stale == NULL)
        node->now = pcie_read_rate(entity, "speed_gts", "width");
    node->max = pcie_read_rate(entity, "max_speed_gts", "max_width");
    node->mps_bytes = control.missing == NULL ? pci_payload_bytes(pci_bits(control.bits, 7, 5)) : 0;
    node->correctable_status = pcie_live_word(node, "correctable_status");
    node->uncorrectable_status = pcie_live_bits(node, "uncorrectable_status");
    node->correctable_per_s = reading_missing("no AER");
    node->util_pct = reading_missing("its load is unknown");
    node->rx_bytes_per_s = node->tx_bytes_per_s = reading_missing("no source counts its traffic");
}

static void read_errors(struct pcie_node *node, const struct entity *errors)
{
    node->errors = errors;
    node->correctable_per_s = entity_rate(errors, pcie_severities[PCIE_CORRECTABLE]);
    for (size_t i = 0; i < PCIE_SEVERITY_COUNT; i++)
        node->rises[i] = entity_rise(errors, pcie_severities[i]);
}

static int compare_nodes(const void *a, const void *b)
{
    uint64_t left = ((const struct pcie_node *)a)->order;
    uint64_t right = ((const struct pcie_node *)b)->order;
    return (left > right) - (left < right);
}

struct pcie_node *pcie_tree_find(const struct pcie_tree *tree, const char *text)
{
    struct pci_address address;
    struct pcie_node key;
    if (tree == NULL || tree->count == 0 || text == NULL || !pci_address_scan(text, &address))
        return NULL;
    key.order = pci_address_order(address);
    return bsearch(&key, tree->nodes, tree->count, sizeof key, compare_nodes);
}

/* Most of a server's functions are parts of its processors, with no link and no error to judge. */
static bool is_inert(const struct model *model, const struct entity *function)
{
    const uint32_t class = or_zero(entity_word(function, "class_code")) >> 16;
    return (class == PCI_CLASS_SYSTEM || class == PCI_CLASS_SIGNAL_PROCESSING) &&
           entity_text(function, "parent") == NULL &&
           entity_missing(function, "correctable_status") != NULL &&
           (or_zero(entity_word(function, "device_status")) & EXPRESS_ERROR_BITS) == 0 &&
           model_find(model, "pci_errors", function->key) == NULL;
}

static void collect(struct pcie_tree *tree, const struct model *model, bool wants_inert)
{
    struct pci_address address;
    tree->count = tree->left_out_count = 0;
    MODEL_EACH (entity, model, "pci_function") {
        if (!wants_inert && is_inert(model, entity)) {
            tree->left_out_count++;
            continue;
        }
        if (!pci_address_parse(entity->key, &address))
            continue;
        tree->nodes =
            grow_array(tree->nodes, &tree->capacity, tree->count + 1, sizeof *tree->nodes);
        /* They arrive in order, but for the few that were plugged in later. */
        struct pcie_node *node = &tree->nodes[tree->count++];
        uint64_t order = pci_address_order(address);
        for (; node > tree->nodes && node[-1].order > order; node--)
            node[0] = node[-1];
        *node = (struct pcie_node){.order = order};
        read_node(node, entity);
    }
    MODEL_EACH (entity, model, "pci_errors") {
        struct pcie_node *node = pcie_tree_find(tree, entity->key);
        if (node != NULL)
            read_errors(node, entity);
    }
}

static void connect(struct pcie_tree *tree)
{
    tree->first_root = NULL;
    for (size_t i = tree->count; i-- > 0;) {
        struct pcie_node *node = &tree->nodes[i];
        struct pcie_node *parent = pcie_tree_find(tree, entity_text(node->entity, "parent"));
        node->parent = parent != NULL && parent < node ? parent : NULL;
        struct pcie_node **first = node->parent != NULL ? &node->parent->child : &tree->first_root;
        node->sibling = *first;
        *first = node;
    }
}

static void add_name(struct pcie_node *node, const char *name)
{
    char earlier[sizeof node->known_as];
    if (strstr(node->known_as, name) != NULL)
        return;
    text_copy(earlier, sizeof earlier, node->known_as);
    text_format(node->known_as, sizeof node->known_as, "%s%s%s", name, earlier[0] ? " " : "",
                earlier);
}

static void adopt_gpus(struct pcie_tree *tree, const struct table *gpus)
{
    for (size_t i = 0; gpus != NULL && i < gpus->count; i++) {
        const struct row *gpu = gpus->rows[i];
        struct pcie_node *node = pcie_tree_find(tree, row_text(gpu, "pci"));
        if (node == NULL)
            continue;
        const char *name = gpu->name != NULL ? gpu->name : gpu->id;
        const char *number = text_after(name, "gpu");
        text_format(node->known_as, sizeof node->known_as, "GPU %s", number ? number : name);
        node->is_gpu = node->has_traffic_source = true;
        node->util_pct = row_number(gpu, "util_pct");
        node->level_widths = row_text(gpu, "pcie_widths");
        node->rx_bytes_per_s = row_number(gpu, "pcie_rx_bytes_per_s");
        node->tx_bytes_per_s = row_number(gpu, "pcie_tx_bytes_per_s");
    }
}

/* On-board Ethernet chips often have an RDMA driver too. They stop at 25 Gb/s, while
 * fabrics have had 100 since EDR and Omni-Path. */
static bool is_fabric_port(const struct row *port)
{
    struct reading rate = row_number(port, "link_bits_per_s");
    const char *fabric = row_text(port, "fabric");
    return (fabric != NULL && !text_equal(fabric, "Ethernet") && !text_equal(fabric, "RDMA")) ||
           (rate.missing == NULL && rate.value >= 100e9);
}

/* What a NIC sends to the network it has first received over PCIe. */
static void adopt_ports(struct pcie_tree *tree, const struct table *ports)
{
    for (size_t i = 0; ports != NULL && i < ports->count; i++) {
        const struct row *port = ports->rows[i];
        struct pcie_node *node = pcie_tree_find(tree, row_text(port, "pci"));
        char name[48];
        if (node == NULL)
            continue;
        text_format(name, sizeof name, "%.*s", (int)strcspn(port->id, "/"), port->id);
        add_name(node, name);
        node->is_fabric_adapter |= is_fabric_port(port);
        if (!node->has_traffic_source)
            node->rx_bytes_per_s = node->tx_bytes_per_s = reading_of(0);
        node->has_traffic_source = true;
        node->rx_bytes_per_s =
            reading_add(node->rx_bytes_per_s, row_number(port, "tx_bytes_per_s"));
        node->tx_bytes_per_s =
            reading_add(node->tx_bytes_per_s, row_number(port, "rx_bytes_per_s"));
    }
}

void pcie_tree_build(struct pcie_tree *tree, const struct scene *scene)
{
    collect(tree, scene->model, demand_has(scene->demand, WANT_ANY, "pcie"));
    connect(tree);
    adopt_gpus(tree, scene_table(scene, "gpu"));
    adopt_ports(tree, scene_table(scene, "port"));
    pcie_classify(tree, scene->model);
    pcie_judge_links(tree, scene->settings);
}

void pcie_tree_free(void *tree)
{
    struct pcie_tree *own = tree;
    free(own->nodes);
    free(own->folded);
    free(own->spells);
    free(own);
}

const struct pcie_tree *pcie_tree_of(const struct scene *scene)
{
    static const struct pcie_tree empty;
    const struct table *table = scene_table(scene, "pcie");
    return table != NULL && table->state != NULL ? table->state : &empty;
}

struct pcie_node *pcie_tree_next(const struct pcie_node *node)
{
    if (node->child != NULL)
        return node->child;
    while (node->sibling == NULL && node->parent != NULL)
        node = node->parent;
    return node->sibling;
}

bool pcie_is_bridge(const struct pcie_node *node)
{
    return node->class_code >> 16 == PCI_CLASS_BRIDGE;
}
