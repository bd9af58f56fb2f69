/* The worker's picture of the bus: which functions there are, and what it remembers of each. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "backends/pcie/address.h"
#include "backends/pcie/labels.h"
#include "backends/pcie/pciaccess.h"
#include "model/backend.h"
#include "os/sysfs.h"

#define PCI_DEVICES "/sys/bus/pci/devices"

/* The files that are read at every tick. */
enum pci_file {
    PCI_FILE_RUNTIME_STATUS,
    PCI_FILE_CONFIG,
    PCI_FILE_SPEED,
    PCI_FILE_WIDTH,
    PCI_FILE_CORRECTABLE,
    PCI_FILE_NONFATAL,
    PCI_FILE_FATAL,
    PCI_FILE_ROOT_CORRECTABLE,
    PCI_FILE_ROOT_NONFATAL,
    PCI_FILE_ROOT_FATAL,
    PCI_FILE_COUNT,
};

struct pci_link_state {
    double speed_gts;
    unsigned width;
    bool is_up;
    bool is_known;
};

struct pci_function {
    struct pci_bus *bus;
    struct pci_address address;
    char id[PCI_ADDRESS_SIZE];
    uint16_t vendor_id; /* these three are 0 if they could not be read */
    uint16_t device_id;
    uint32_t class_code;
    bool is_virtual;

    struct pci_function *parent;
    struct pciaccess_device *device; /* NULL without the library */
    bool is_probed;
    bool is_listed;
    bool is_gone; /* its files have died, though its address may be in use again */

    int fds[PCI_FILE_COUNT]; /* -1 while closed */
    uint16_t absent_files;

    /* From config space, which has to wait until the function is awake. */
    bool is_studied;
    bool has_link;
    bool faces_down;
    bool has_slot;
    uint8_t secondary_bus;
    uint8_t subordinate_bus;
    uint16_t express_at;
    uint16_t aer_at;
    uint16_t acs_control_at;

    bool is_asleep;
    bool is_due; /* at this tick it is its turn to have what seldom changes read */
    bool has_latched_errors;
    bool is_clean;      /* it has had no uncorrectable error */
    bool root_is_quiet; /* its root port counts uncorrectable errors, and has heard of none */
    bool wants_detail;
    struct pci_link_state link;
    struct pci_link_state best_link; /* the highest speed and the most lanes seen */
    uint64_t plugged_ns;             /* 0 for one that was there from the start */
    uint64_t errors_read_ns;         /* 0 before the first time */
    uint64_t driver_hash;
    uint64_t named_ns; /* when its kernel names were read */
    uint64_t settled_ns;
    uint64_t binding_due_ns;
    struct entity *entity;
};

struct pci_bus {
    const struct driver_context *context;
    struct pci_function **functions; /* in the order of their addresses */
    size_t count;
    size_t capacity;
    struct map by_id;
    uint64_t fingerprint;
    bool must_scan;
    bool has_sampled;
    bool lacks_privilege;
    size_t next_to_refresh;
    size_t spare_fds;
    struct listing listing;
    struct listing inner_listing;

    struct pciaccess library;
    bool has_library;
    bool library_is_started;
    struct error library_error; /* why there is none, or why it did not start */

    struct pci_watch *watches;
    size_t watch_count;
    size_t watch_capacity;
    struct map watches_read; /* in this tick, by register */
    struct pci_labels labels;
};

/* bus.c */
struct pci_bus *pci_bus_open(const struct driver_context *context) NEVER_NULL;
/* Notices functions that have come or gone. Returns 0 or an errno. */
int pci_bus_update(struct pci_bus *bus);
void pci_bus_close(struct pci_bus *bus);
/* Looks again for a function without one, as more bridges may be known by now. */
void pci_find_parent(struct pci_function *function);

/* files.c. The readers return 0 or an errno. */
void pci_files_allow(struct pci_bus *bus);
void pci_files_close(struct pci_function *function);
int pci_file_text(struct pci_function *function, enum pci_file file, char *out, size_t size);
/* A `pci_read_fn` for the many small reads of every tick; its context is the function. */
size_t pci_poll_config(void *context, uint8_t *bytes, size_t size, size_t offset);
/* Asks the kernel, which does not wake it. Its config space and link files would. */
bool pci_is_suspended(struct pci_function *function);

/* library.c */
void pci_library_load(struct pci_bus *bus);
/* Has the library list the bus afresh, which ends all of its earlier devices. */
bool pci_library_start(struct pci_bus *bus);
void pci_library_stop(struct pci_bus *bus);
