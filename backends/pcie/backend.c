/* PCI and PCI Express: the tree, its links and errors, and any function's registers. */
#include <string.h>

#include "backends/pcie/known.h"
#include "backends/pcie/readings.h"
#include "backends/pcie/registers.h"
#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"

enum {
    REFRESHED_PER_TICK = 8
};

#define BINDING_NS (4 * NS_PER_S)

static enum source_state probe(const struct driver_context *context, struct error *why)
{
    (void)context;
    if (!sysfs_exists(PCI_DEVICES))
        return refuse(why, SOURCE_ABSENT, "no PCI bus: there is no " PCI_DEVICES);
    return SOURCE_OK;
}

static enum source_state update(struct pci_bus *bus, struct error *why)
{
    int failure = pci_bus_update(bus);
    if (failure != 0)
        return refuse(why, SOURCE_FAILED, "cannot list " PCI_DEVICES ": %s", strerror(failure));
    return SOURCE_OK;
}

static enum source_state open_bus(const struct driver_context *context, void **state,
                                  struct error *why)
{
    struct pci_bus *bus = pci_bus_open(context);
    *state = bus;
    enum source_state result = update(bus, why);
    if (result == SOURCE_OK && bus->count == 0)
        return refuse(why, SOURCE_ABSENT, "no PCI devices: " PCI_DEVICES " is empty");
    return result;
}

static enum source_state configure(void *state, struct error *why)
{
    struct pci_bus *bus = state;
    (void)why;
    for (size_t i = 0; i < bus->count; i++)
        pci_choose_detail(bus->functions[i]);
    pci_choose_watches(bus);
    return SOURCE_OK;
}

static void remark(const struct pci_bus *bus, struct error *why)
{
    why->text[0] = '\0';
    if (bus->lacks_privilege)
        error_set(why, "root would add MPS, MRRS, ASPM, ACS, latched errors and registers");
    if (!bus->library_is_started)
        text_append(why->text, sizeof why->text,
                    "%sreading sysfs; BAR access needs libpciaccess (%s)",
                    bus->lacks_privilege ? "; " : "", bus->library_error.text);
}

/* What seldom changes is read for a few functions at each tick, in turn. */
static bool is_due(const struct pci_bus *bus, size_t index)
{
    size_t turn = (index + bus->count - bus->next_to_refresh % bus->count) % bus->count;
    return turn < REFRESHED_PER_TICK || pci_is_settling(bus->functions[index]);
}

/* On a small bus a function's turn comes at every tick. */
static void refresh_binding(struct pci_function *function)
{
    const uint64_t now_ns = function->bus->context->sample->read_ns;
    if (now_ns < function->binding_due_ns && !pci_is_settling(function))
        return;
    function->binding_due_ns = now_ns + BINDING_NS;
    pci_publish_binding(function);
}

static enum source_state sample(void *state, struct error *why)
{
    struct pci_bus *bus = state;
    enum source_state result = update(bus, why);
    if (result != SOURCE_OK)
        return result;
    pci_publish_arrivals(bus);
    for (size_t i = 0; i < bus->count; i++) {
        struct pci_function *function = bus->functions[i];
        function->is_due = bus->has_sampled && is_due(bus, i);
        if (function->is_due)
            refresh_binding(function);
        pci_poll_link(function, i > 0 ? bus->functions[i - 1] : NULL);
    }
    bus->next_to_refresh += REFRESHED_PER_TICK;
    pci_poll_errors(bus);
    pci_poll_details(bus);
    pci_poll_watches(bus);
    bus->has_sampled = true;
    remark(bus, why);
    return SOURCE_OK;
}

static void close_bus(void *state)
{
    pci_bus_close(state);
}

static bool check_address(const char *value, struct error *error)
{
    struct pci_register target;
    return pci_register_parse(value, &target, error) &&
           (target.field[0] == '\0' || fail(error, "name the whole register here, not a field"));
}

static bool check_field(const char *value, struct error *error)
{
    struct register_field field;
    const char *rest = pci_field_scan(value, &field);
    return (rest != NULL && *rest == '\0') ||
           fail(error, "expected a name and its bits, as in 'enable 0' or 'mode 5:4'");
}

static bool check_register(const struct settings *settings, const char *label,
                           const struct pci_register *target, struct error *error)
{
    unsigned width_bits = target->size_bytes * 8;
    struct register_field field;
    const char *text;
    uint64_t mask;
    if (width_bits == 0)
        return fail(error, "[register.%s] needs an address", label);
    for (size_t i = 0; (text = pci_register_setting(settings, label, "field", i)) != NULL; i++) {
        if (i == REGISTER_MAX_FIELDS)
            return fail(error, "[register.%s] has over %d fields", label, REGISTER_MAX_FIELDS);
        if (pci_field_scan(text, &field) && field.low_bit + field.width_bits > (int)width_bits)
            return fail(error, "[register.%s] has %u bits, too few for the field '%s'", label,
                        width_bits, text);
    }
    text = pci_register_setting(settings, label, "clear_on_one", 0);
    if (text != NULL && parse_u64(text, &mask) && (mask & ~bit_mask(0, width_bits)))
        return fail(error, "[register.%s] has %u bits, too few for clear_on_one", label,
                    width_bits);
    return true;
}

static bool check_settings(const struct settings *settings, struct error *error)
{
    char label[PCI_LABEL_SIZE];
    struct pci_register target;
    for (size_t i = 0; pci_register_nth(settings, i, label, &target); i++)
        if (!check_register(settings, label, &target, error))
            return false;
    return true;
}

static enum name_claim claim_register(const struct settings *settings, const char *name,
                                      struct error *error)
{
    struct pci_register target;
    return pci_register_find(settings, name, &target, error);
}

static void catalog(const struct settings *settings, catalog_fn *emit, void *context)
{
    char name[PCI_LABEL_SIZE];
    char id[REGISTER_NAME_SIZE];
    struct pci_register target;
    struct catalog_entry entry = {
        .kind = "register", .name = name, .id = id, .group = "pcie", .unit = ""};
    for (size_t i = 0; pci_register_nth(settings, i, name, &target); i++) {
        const char *help = pci_register_setting(settings, name, "help", 0);
        if (target.size_bytes == 0)
            continue;
        pci_register_format(id, sizeof id, &target);
        entry.meaning = help != NULL ? help : "named in the configuration";
        emit(context, &entry);
    }
    for (const struct pci_known *known = pci_known_registers; known->name != NULL; known++) {
        bool is_in_header =
            known->capability >= PCI_IN_ANY_HEADER && known->capability <= PCI_IN_CARDBUS_HEADER;
        text_format(name, sizeof name, "ADDRESS/%s", known->name);
        text_format(id, sizeof id, "%s+0x%x", is_in_header ? "cfg" : "cap", known->offset);
        entry.meaning = known->meaning;
        emit(context, &entry);
    }
}

static const struct setting settings[] = {
    {.name = "pcie.use_library",
     .type = SETTING_BOOL,
     .fallback = "yes",
     .help = "Use libpciaccess where it is installed. Without it hwtop reads sysfs, and everything "
             "but BAR access works."},
    {.name = "pcie.library",
     .type = SETTING_LIBRARY,
     .example = "/opt/lib/libpciaccess.so.0",
     .help = "Where libpciaccess is, if the loader does not find it."},
    {.name = "pcie.ids_file",
     .type = SETTING_PATH,
     .example = "/opt/share/pci.ids",
     .help = "Where pci.ids is, if not under /usr/share. Without it devices go by their numbers."},
    {.name = "pcie.read_all_config",
     .type = SETTING_BOOL,
     .fallback = "no",
     .help = "Fill the detail's hex view with all of config space, not only the registers that "
             "hwtop knows. A few devices fail when undefined registers are read."},
    {.name = "register.*.address",
     .example = "0000:3b:00.0/bar0+0x40.l",
     .check = check_address,
     .help = "A PCI register to go by this section's name, in watches, `hwtop read` and `hwtop "
             "write`."},
    {.name = "register.*.field",
     .example = "mode 5:4",
     .repeatable = true,
     .check = check_field,
     .help = "A field's name and its bit, or its highest and lowest bits. NAME:FIELD then reads or "
             "writes it alone."},
    {.name = "register.*.clear_on_one",
     .type = SETTING_INTEGER,
     .example = "0xff00",
     .help = "The bits that a written 1 clears. A masked write sends 0 for them. Give 0 for a "
             "register without any, to let a masked write keep bits that are in no field."},
    {.name = "register.*.help",
     .example = "doorbell status",
     .help = "What `hwtop list` says about the register."},
    {0},
};

extern const struct capture_policy pcie_capture;

static const struct driver driver = {
    .name = "pcie",
    .capture = &pcie_capture,
    .probe = probe,
    .open = open_bus,
    .configure = configure,
    .sample = sample,
    .close = close_bus,
    .registers = &pci_register_ops,
};

static const struct driver *const drivers[] = {&driver, NULL};

const struct backend pcie_backend = {
    .name = "pcie",
    .drivers = drivers,
    .settings = settings,
    .check_settings = check_settings,
    .claim_register = claim_register,
    .register_table = "register",
    .catalog = catalog,
};
