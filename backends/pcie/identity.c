#include "backends/pcie/readings.h"

#include <stdlib.h>
#include <string.h>

#include "backends/pcie/config.h"
#include "base/clock.h"
#include "base/text.h"
#include "os/machine.h"

#define HOLDS(name, metric_kind)                                                                   \
    {                                                                                              \
        .key = (name), .kind = (metric_kind), .constant = true                                     \
    }

static const struct metric metrics[FUNCTION_METRIC_COUNT] = {
    [FUNCTION_PARENT] = HOLDS("parent", METRIC_TEXT),
    [FUNCTION_VENDOR_ID] = HOLDS("vendor_id", METRIC_BITS),
    [FUNCTION_DEVICE_ID] = HOLDS("device_id", METRIC_BITS),
    [FUNCTION_SUBSYSTEM_VENDOR_ID] = HOLDS("subsystem_vendor_id", METRIC_BITS),
    [FUNCTION_SUBSYSTEM_DEVICE_ID] = HOLDS("subsystem_device_id", METRIC_BITS),
    [FUNCTION_CLASS_CODE] = HOLDS("class_code", METRIC_BITS),
    [FUNCTION_REVISION] = HOLDS("revision", METRIC_BITS),
    [FUNCTION_VENDOR] = HOLDS("vendor", METRIC_TEXT),
    [FUNCTION_DEVICE] = HOLDS("device", METRIC_TEXT),
    [FUNCTION_CLASS] = HOLDS("class", METRIC_TEXT),
    [FUNCTION_DRIVER] = HOLDS("driver", METRIC_TEXT),
    [FUNCTION_KERNEL_NAMES] = HOLDS("kernel_names", METRIC_TEXT),
    [FUNCTION_SLOT] = HOLDS("slot", METRIC_TEXT),
    [FUNCTION_NUMA_NODE] = HOLDS("numa_node", METRIC_BITS),
    [FUNCTION_PHYSICAL_FUNCTION] = HOLDS("physical_function", METRIC_TEXT),
    [FUNCTION_REMOVABLE] = HOLDS("removable", METRIC_BITS),
    [FUNCTION_EXTENDED_SPEED] = HOLDS("extended_speed_gts", METRIC_GAUGE),
    [FUNCTION_BEST_SPEED] = HOLDS("best_speed_gts", METRIC_GAUGE),
    [FUNCTION_BEST_WIDTH] = HOLDS("best_width", METRIC_BITS),
    [FUNCTION_FACES_DOWN] = HOLDS("faces_down", METRIC_BITS),
    [FUNCTION_ASLEEP] = HOLDS("asleep", METRIC_BITS),
    [FUNCTION_SILENT] = HOLDS("silent", METRIC_BITS),
    [FUNCTION_MAX_SPEED] = HOLDS("max_speed_gts", METRIC_GAUGE),
    [FUNCTION_MAX_WIDTH] = HOLDS("max_width", METRIC_BITS),
    [FUNCTION_ACS_CONTROL] = HOLDS("acs_control", METRIC_BITS),
    [FUNCTION_SPEED] = HOLDS("speed_gts", METRIC_GAUGE),
    [FUNCTION_WIDTH] = HOLDS("width", METRIC_BITS),
    [FUNCTION_LINK_ACTIVE] = HOLDS("link_active", METRIC_BITS),
    [FUNCTION_CARD_PRESENT] = HOLDS("card_present", METRIC_BITS),
    [FUNCTION_LINK_CONTROL] = HOLDS("link_control", METRIC_BITS),
    [FUNCTION_DEVICE_CONTROL] = HOLDS("device_control", METRIC_BITS),
    [FUNCTION_DEVICE_STATUS] = HOLDS("device_status", METRIC_BITS),
    [FUNCTION_CORRECTABLE_STATUS] = HOLDS("correctable_status", METRIC_BITS),
    [FUNCTION_UNCORRECTABLE_STATUS] = HOLDS("uncorrectable_status", METRIC_BITS),
};

static const struct entity_type function_type = ENTITY_TYPE("pci_function", metrics);

static const struct metric bus_metrics[] = {HOLDS("in_virtual_machine", METRIC_BITS)};
static const struct entity_type bus_type = ENTITY_TYPE("pci_bus", bus_metrics);

#define SETTLING_NS (30 * NS_PER_S)
#define NAMES_PERIOD_NS (30 * NS_PER_S)

enum {
    NAMES_SIZE = 96
};

static void add_names_in(char names[NAMES_SIZE], struct pci_function *function, const char *below,
                         const char *directory)
{
    struct listing *listing = &function->bus->inner_listing;
    if (sysfs_list(listing, PCI_DEVICES "/%s/%s/%s", function->id, below, directory) != 0)
        return;
    for (size_t i = 0; i < listing->count; i++) {
        const char *name = listing->names[i];
        bool is_wanted = !text_equal(directory, "drm") || text_after(name, "card") != NULL;
        if (is_wanted && strlen(names) + strlen(name) + 2 <= NAMES_SIZE)
            text_append(names, NAMES_SIZE, "%s%s", names[0] != '\0' ? " " : "", name);
    }
}

static void find_kernel_names(char names[NAMES_SIZE], struct pci_function *function)
{
    static const char *const classes[] = {"accel", "cxi", "drm", "infiniband", "net", "nvme"};
    struct listing *listing = &function->bus->listing;
    if (sysfs_list(listing, PCI_DEVICES "/%s", function->id) != 0)
        return;
    for (size_t i = 0; i < listing->count; i++) {
        const char *entry = listing->names[i];
        for (size_t c = 0; c < COUNT_OF(classes); c++)
            if (text_equal(entry, classes[c]))
                add_names_in(names, function, ".", entry);
        if (text_after(entry, "virtio") != NULL) {
            add_names_in(names, function, entry, "net");
            add_names_in(names, function, entry, "block");
        }
    }
}

static void set_text_or(struct entity *entity, size_t metric, const char *text, const char *reason)
{
    if (text[0] != '\0')
        entity_set_text(entity, metric, text);
    else
        entity_set_missing(entity, metric, reason);
}

/* Cassini 1 can run at 20 or 25 GT/s, which only its driver tells: the registers say 16. */
static void publish_extended_speed(const struct pci_function *function)
{
    char text[32];
    int failure = sysfs_text(text, sizeof text, PCI_DEVICES "/%s/properties/current_esm_link_speed",
                             function->id);
    double speed_gts = failure == 0 ? pci_parse_speed(text) : 0;
    if (speed_gts > 0)
        entity_set_gauge(function->entity, FUNCTION_EXTENDED_SPEED, speed_gts);
    else
        entity_set_missing(function->entity, FUNCTION_EXTENDED_SPEED, "no extended speed mode");
}

bool pci_is_settling(const struct pci_function *function)
{
    return function->bus->context->sample->read_ns < function->settled_ns;
}

static void publish_kernel_names(struct pci_function *function, const char *driver)
{
    const uint64_t now_ns = function->bus->context->sample->read_ns;
    char names[NAMES_SIZE] = "";
    if (function->named_ns == 0 || hash_text(driver) != function->driver_hash)
        function->settled_ns = function->bus->has_sampled ? now_ns + SETTLING_NS : 0;
    else if (!pci_is_settling(function) && now_ns < function->named_ns + NAMES_PERIOD_NS)
        return;
    function->driver_hash = hash_text(driver);
    function->named_ns = now_ns;
    if (driver[0] != '\0' && function->class_code >> 16 != PCI_CLASS_BRIDGE)
        find_kernel_names(names, function);
    set_text_or(function->entity, FUNCTION_KERNEL_NAMES, names, "no other name");
}

void pci_publish_binding(struct pci_function *function)
{
    char driver[64];
    sysfs_link_name(driver, sizeof driver, PCI_DEVICES "/%s/driver", function->id);
    set_text_or(function->entity, FUNCTION_DRIVER, driver, "no driver");
    publish_kernel_names(function, driver);
    if (function->vendor_id == PCI_CRAY_VENDOR)
        publish_extended_speed(function);
}

/* From the library where there is one. Config space will not do: a virtual function's IDs are all
 * ones there. */
static uint32_t publish_id(const struct pci_function *function, enum function_metric metric,
                           const char *file, uint64_t value)
{
    int failure =
        function->device != NULL ? 0 : sysfs_u64(&value, PCI_DEVICES "/%s/%s", function->id, file);
    if (failure != 0) {
        entity_set_missing(function->entity, metric, sysfs_reason(failure));
        return 0;
    }
    entity_set_u64(function->entity, metric, value);
    return (uint32_t)value;
}

static void publish_ids(struct pci_function *function)
{
    static const struct pciaccess_device none;
    const struct pciaccess_device *device = function->device != NULL ? function->device : &none;
    function->vendor_id =
        (uint16_t)publish_id(function, FUNCTION_VENDOR_ID, "vendor", device->vendor_id);
    function->device_id =
        (uint16_t)publish_id(function, FUNCTION_DEVICE_ID, "device", device->device_id);
    function->class_code = publish_id(function, FUNCTION_CLASS_CODE, "class", device->class_code);
    publish_id(function, FUNCTION_SUBSYSTEM_VENDOR_ID, "subsystem_vendor",
               device->subsystem_vendor_id);
    publish_id(function, FUNCTION_SUBSYSTEM_DEVICE_ID, "subsystem_device",
               device->subsystem_device_id);
    publish_id(function, FUNCTION_REVISION, "revision", device->revision);
}

static void publish_identity(struct pci_function *function)
{
    struct entity *entity = function->entity;
    char physical[PCI_ADDRESS_SIZE] = "";
    char removable[16] = "";
    int64_t node;
    publish_ids(function);
    entity_set_missing(entity, FUNCTION_SLOT, "in no named slot");
    if (sysfs_i64(&node, PCI_DEVICES "/%s/numa_node", function->id) == 0 && node >= 0)
        entity_set_u64(entity, FUNCTION_NUMA_NODE, (uint64_t)node);
    else
        entity_set_missing(entity, FUNCTION_NUMA_NODE, "firmware names no node");
    function->is_virtual =
        function->class_code >> 16 != PCI_CLASS_BRIDGE &&
        sysfs_link_name(physical, sizeof physical, PCI_DEVICES "/%s/physfn", function->id) == 0;
    set_text_or(entity, FUNCTION_PHYSICAL_FUNCTION, physical, "not a virtual function");
    if (function->parent != NULL)
        sysfs_text(removable, sizeof removable, PCI_DEVICES "/%s/removable", function->id);
    entity_set_u64(entity, FUNCTION_REMOVABLE, text_equal(removable, "removable"));
    pci_publish_binding(function);
}

/* A slot's address is that of its card, without the function. */
static void publish_slots(struct pci_bus *bus)
{
    char card[PCI_ADDRESS_SIZE];
    char id[PCI_ADDRESS_SIZE];
    if (sysfs_list(&bus->listing, "/sys/bus/pci/slots") != 0)
        return;
    for (size_t i = 0; i < bus->listing.count; i++) {
        const char *slot = bus->listing.names[i];
        if (sysfs_text(card, sizeof card, "/sys/bus/pci/slots/%s/address", slot) != 0)
            continue;
        for (unsigned number = 0; number < 8; number++) {
            text_format(id, sizeof id, "%s.%u", card, number);
            const struct pci_function *function = map_get(&bus->by_id, id);
            if (function != NULL)
                entity_set_text(function->entity, FUNCTION_SLOT, slot);
        }
    }
}

void pci_publish_arrivals(struct pci_bus *bus)
{
    struct sample *sample = bus->context->sample;
    struct pci_function **arrivals = NULL;
    size_t count = 0;
    struct cpu_identity cpu;
    if (!bus->has_sampled && machine_cpu(&cpu))
        entity_set_u64(sample_entity(sample, &bus_type, "bus"), 0, cpu.in_virtual_machine);
    for (size_t i = 0; i < bus->count; i++) {
        struct pci_function *function = bus->functions[i];
        if (function->entity != NULL)
            continue;
        if (arrivals == NULL)
            arrivals = xcalloc(bus->count, sizeof *arrivals);
        arrivals[count++] = function;
        function->entity = sample_entity(sample, &function_type, function->id);
        publish_identity(function);
        pci_choose_detail(function);
        if (bus->has_sampled)
            sample_event(sample, SEVERITY_INFO, function->id, "device %04x:%04x added",
                         function->vendor_id, function->device_id);
    }
    if (count > 0) {
        pci_publish_names(bus->context->settings, arrivals, count);
        publish_slots(bus);
    }
    free(arrivals);
}
