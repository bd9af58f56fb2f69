#include "backends/pcie/address.h"

#include <ctype.h>

#include "base/text.h"

static const char *scan_hex(const char *text, uint32_t *value)
{
    size_t digits = 0;
    uint32_t number = 0;
    for (; isxdigit((unsigned char)text[digits]); digits++) {
        const int digit = text[digits] | 0x20;
        number = number << 4 | (uint32_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10);
    }
    *value = number;
    return digits >= 1 && digits <= 8 ? text + digits : NULL;
}

const char *pci_address_scan(const char *text, struct pci_address *address)
{
    uint32_t parts[3];
    uint32_t function;
    size_t count = 0;
    do {
        text = count < 3 ? scan_hex(text, &parts[count++]) : NULL;
    } while (text != NULL && *text++ == ':');
    if (text == NULL || count < 2 || text[-1] != '.')
        return NULL;
    text = scan_hex(text, &function);
    if (text == NULL || parts[count - 2] > 0xff || parts[count - 1] > 0x1f || function > 7)
        return NULL;
    *address = (struct pci_address){
        .domain = count == 3 ? parts[0] : 0,
        .bus = (uint8_t)parts[count - 2],
        .device = (uint8_t)parts[count - 1],
        .function = (uint8_t)function,
    };
    return text;
}

bool pci_address_parse(const char *text, struct pci_address *address)
{
    const char *rest = pci_address_scan(text, address);
    return rest != NULL && *rest == '\0';
}

void pci_address_format(char out[PCI_ADDRESS_SIZE], struct pci_address address)
{
    text_format(out, PCI_ADDRESS_SIZE, "%04x:%02x:%02x.%x", address.domain, address.bus,
                address.device, address.function);
}

uint64_t pci_address_order(struct pci_address address)
{
    return (uint64_t)address.domain << 16 | (uint64_t)address.bus << 8 |
           (uint64_t)address.device << 3 | address.function;
}
