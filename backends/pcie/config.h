/* Config space, of which only some dwords may have been read, and its capability lists. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PCI_HEADER_SIZE = 64, /* all that the kernel shows an ordinary user */
    PCI_LEGACY_SIZE = 256,
    PCI_CONFIG_SIZE = 4096,
    PCI_BAR_COUNT = 6,
    PCI_MAX_CAPABILITIES = 96,
};

enum pci_header_offset {
    PCI_VENDOR = 0x00,
    PCI_DEVICE = 0x02,
    PCI_COMMAND = 0x04,
    PCI_STATUS = 0x06,
    PCI_HEADER_TYPE = 0x0e,
    PCI_FIRST_BAR = 0x10,
    PCI_SECONDARY_BUS = 0x19,
    PCI_SUBORDINATE_BUS = 0x1a,
};

enum pci_header_type {
    PCI_DEVICE_HEADER,
    PCI_BRIDGE_HEADER,
    PCI_CARDBUS_HEADER,
};

enum pci_capability_id {
    PCI_CAP_POWER = 0x01,
    PCI_CAP_MSI = 0x05,
    PCI_CAP_PCIX = 0x07,
    PCI_CAP_EXPRESS = 0x10,
    PCI_CAP_MSIX = 0x11,
    PCI_CAP_ADVANCED = 0x13,
    PCI_EXTENDED = 0x10000,
    PCI_CAP_AER = PCI_EXTENDED | 0x01,
    PCI_CAP_VC = PCI_EXTENDED | 0x02,
    PCI_CAP_ACS = PCI_EXTENDED | 0x0d,
    PCI_CAP_SRIOV = PCI_EXTENDED | 0x10,
    PCI_CAP_PAGE_REQUEST = PCI_EXTENDED | 0x13,
    PCI_CAP_RESIZABLE_BAR = PCI_EXTENDED | 0x15,
    PCI_CAP_SECONDARY = PCI_EXTENDED | 0x19,
    PCI_CAP_DPC = PCI_EXTENDED | 0x1d,
    PCI_CAP_DVSEC = PCI_EXTENDED | 0x23,
    PCI_CAP_VF_RESIZABLE_BAR = PCI_EXTENDED | 0x24,
    PCI_CAP_16_GTS = PCI_EXTENDED | 0x26,
    PCI_CAP_ENCLOSURE = PCI_EXTENDED | 0x29,
    PCI_CAP_32_GTS = PCI_EXTENDED | 0x2a,
    PCI_CAP_DOE = PCI_EXTENDED | 0x2e,
    PCI_CAP_64_GTS = PCI_EXTENDED | 0x31,
};

/* Offsets from the start of a capability. */
enum pci_capability_offset {
    EXPRESS_FLAGS = 0x02,
    EXPRESS_DEVICE_CAPABILITIES = 0x04,
    EXPRESS_DEVICE_CONTROL = 0x08,
    EXPRESS_DEVICE_STATUS = 0x0a,
    EXPRESS_LINK_CAPABILITIES = 0x0c,
    EXPRESS_LINK_CONTROL = 0x10,
    EXPRESS_LINK_STATUS = 0x12,
    EXPRESS_SLOT_CAPABILITIES = 0x14,
    EXPRESS_SLOT_STATUS = 0x1a,
    EXPRESS_LINK_CONTROL_2 = 0x30,
    AER_UNCORRECTABLE_STATUS = 0x04,
    AER_UNCORRECTABLE_MASK = 0x08,
    AER_UNCORRECTABLE_SEVERITY = 0x0c,
    AER_CORRECTABLE_STATUS = 0x10,
    AER_CORRECTABLE_MASK = 0x14,
    AER_HEADER_LOG = 0x1c,
    ACS_CONTROL = 0x06,
};

enum pci_port_type {
    PCI_ROOT_PORT = 4,
    PCI_UPSTREAM_PORT = 5,
    PCI_DOWNSTREAM_PORT = 6,
    PCI_REVERSE_BRIDGE = 8,
    PCI_INTEGRATED_ENDPOINT = 9,
    PCI_EVENT_COLLECTOR = 10,
};

/* The upper bytes of a class code. */
enum pci_class {
    PCI_CLASS_STORAGE = 0x01,
    PCI_CLASS_NETWORK = 0x02,
    PCI_CLASS_DISPLAY = 0x03,
    PCI_CLASS_BRIDGE = 0x06,
    PCI_CLASS_SYSTEM = 0x08,
    PCI_CLASS_SIGNAL_PROCESSING = 0x11,
    PCI_CLASS_ACCELERATOR = 0x12,
    PCI_SUBCLASS_RAID = 0x0104,
    PCI_SUBCLASS_NVME = 0x0108,
    PCI_SUBCLASS_INFINIBAND_NETWORK = 0x0207,
    PCI_SUBCLASS_FABRIC = 0x0208,
    PCI_SUBCLASS_VGA = 0x0300,
    PCI_SUBCLASS_CXL_MEMORY = 0x0502,
    PCI_SUBCLASS_PCI_BRIDGE = 0x0604,
    PCI_SUBCLASS_COPROCESSOR = 0x0b40,
    PCI_SUBCLASS_FIBRE_CHANNEL = 0x0c04,
    PCI_SUBCLASS_INFINIBAND = 0x0c06,
};

enum {
    PCI_INTEL_VENDOR = 0x8086,
    PCI_CRAY_VENDOR = 0x17db,
    PCI_CXL_VENDOR = 0x1e98,
    PCI_CXL_DEVICE_SIZE = 0x38,
    EXPRESS_ERROR_BITS = 0xf, /* of device control and device status */
};

/* Returns how many bytes it could read. */
typedef size_t pci_read_fn(void *context, uint8_t *bytes, size_t size, size_t offset);

struct pci_config {
    uint8_t bytes[PCI_CONFIG_SIZE];
    uint8_t known[PCI_CONFIG_SIZE / 4 / 8]; /* a bit for each dword */
    pci_read_fn *read;                      /* NULL when there is no more to be had */
    void *context;
};

struct pci_capability {
    uint32_t id;
    uint16_t offset;
};

enum pci_list_state {
    PCI_LIST_COMPLETE,
    PCI_LIST_UNREADABLE, /* it leads beyond what could be read */
    PCI_LIST_LOOPED,
    PCI_LIST_BROKEN, /* all ones, a pointer into the header, or more entries than any device has */
};

struct pci_layout {
    struct pci_capability capabilities[PCI_MAX_CAPABILITIES];
    size_t count;
    enum pci_list_state state;
};

bool pci_config_has(const struct pci_config *config, size_t offset, size_t size);
/* Reads those dwords of the range that are not yet known. True when all of them now are. */
bool pci_config_fetch(struct pci_config *config, size_t offset, size_t size);
/* Little-endian, of 1 to 4 bytes. Zero beyond the end. */
uint32_t pci_config_value(const struct pci_config *config, size_t offset, size_t size);
uint64_t pci_little_endian(const uint8_t *bytes, size_t size);
uint32_t pci_bits(uint64_t value, unsigned high_bit, unsigned low_bit);

/* Fetches the header and the first dword of each capability, and nothing else. */
void pci_config_walk(struct pci_config *config, struct pci_layout *layout);
/* The offset of the first capability with this id, or 0. */
uint16_t pci_layout_find(const struct pci_layout *layout, uint32_t id);

enum pci_header_type pci_header_type(const struct pci_config *config);
bool pci_type_has_link(unsigned port_type);
/* True for the upper end of a link. */
bool pci_type_faces_down(unsigned port_type);
/* Of a field that gives MPS or MRRS. */
unsigned pci_payload_bytes(unsigned code);
/* 0 for a code that names no speed. The codes count the generations. */
double pci_speed_gts(unsigned code);
