/* What the backend publishes about each function. */
#pragma once

#include "backends/pcie/bus.h"

/* The metrics of a "pci_function". They hold until they are set again. */
enum function_metric {
    FUNCTION_PARENT,
    FUNCTION_VENDOR_ID,
    FUNCTION_DEVICE_ID,
    FUNCTION_SUBSYSTEM_VENDOR_ID,
    FUNCTION_SUBSYSTEM_DEVICE_ID,
    FUNCTION_CLASS_CODE,
    FUNCTION_REVISION,
    FUNCTION_VENDOR,
    FUNCTION_DEVICE,
    FUNCTION_CLASS,
    FUNCTION_DRIVER,
    FUNCTION_KERNEL_NAMES,
    FUNCTION_SLOT,
    FUNCTION_NUMA_NODE,
    FUNCTION_PHYSICAL_FUNCTION,
    FUNCTION_REMOVABLE,
    FUNCTION_EXTENDED_SPEED,
    FUNCTION_BEST_SPEED,
    FUNCTION_BEST_WIDTH,
    FUNCTION_FACES_DOWN,
    FUNCTION_ASLEEP,
    FUNCTION_SILENT,
    FUNCTION_MAX_SPEED,
    FUNCTION_MAX_WIDTH,
    FUNCTION_ACS_CONTROL,
    /* From here on they are unknown while the function sleeps or does not answer. */
    FUNCTION_SPEED, /* each speed is followed by its width */
    FUNCTION_WIDTH,
    FUNCTION_LINK_ACTIVE,
    FUNCTION_CARD_PRESENT,
    FUNCTION_LINK_CONTROL,
    FUNCTION_DEVICE_CONTROL,
    FUNCTION_DEVICE_STATUS,
    FUNCTION_CORRECTABLE_STATUS,
    FUNCTION_UNCORRECTABLE_STATUS,
    FUNCTION_METRIC_COUNT,
};

/* identity.c: all that can be known without touching a device. */
void pci_publish_arrivals(struct pci_bus *bus);
/* Its driver and what comes with that, which may change at any time. */
void pci_publish_binding(struct pci_function *function);
/* For a while after it or its driver has arrived, since a driver takes time to bind and name it. */
bool pci_is_settling(const struct pci_function *function);

/* ids.c: the names of these functions in pci.ids. */
void pci_publish_names(const struct settings *settings, struct pci_function *const *functions,
                       size_t count);

/* link.c. The speed in "16.0 GT/s PCIe" or "8 GT/s", which is changed; 0 for "Unknown". */
double pci_parse_speed(char *text);
/* `previous` is the function before it, which has been polled already, or NULL. */
void pci_poll_link(struct pci_function *function, const struct pci_function *previous);

/* errors.c */
void pci_poll_errors(struct pci_bus *bus);

/* detail.c */
void pci_choose_detail(struct pci_function *function);
void pci_poll_details(struct pci_bus *bus);
