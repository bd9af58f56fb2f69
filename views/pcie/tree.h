/* The functions as a tree, with the verdict on each link: the state of the `pcie` table. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "backends/pcie/address.h"
#include "table/view.h"

enum pcie_verdict {
    PCIE_NO_VERDICT,
    PCIE_OK,
    PCIE_LIMITED,
    PCIE_REDUCED, /* from here to PCIE_IDLE, below what both ends allow */
    PCIE_ACCEPTED,
    PCIE_DEGRADED,
    PCIE_IDLE,
    PCIE_ASLEEP,
    PCIE_DOWN,
};

enum pcie_severity {
    PCIE_CORRECTABLE,
    PCIE_NONFATAL,
    PCIE_FATAL,
    PCIE_SEVERITY_COUNT,
};

/* Also the keys of their counters. */
extern const char *const pcie_severities[PCIE_SEVERITY_COUNT];

/* Either is 0 when unknown. */
struct pcie_rate {
    double speed_gts;
    unsigned width;
};

struct pcie_node {
    char id[PCI_ADDRESS_SIZE];
    char known_as[96];
    uint64_t order;
    struct pcie_node *parent;
    struct pcie_node *child;
    struct pcie_node *sibling;

    /* These last only until the tick's tables are built and judged. */
    const struct entity *entity;
    const struct entity *errors;
    struct row *row;
    const char *level_widths; /* of a GPU's power levels: "1,16" */

    const char *stale; /* NULL while the source is working */
    uint32_t class_code;
    uint32_t vendor_id;
    uint32_t device_id;
    bool faces_down;
    bool is_virtual;
    bool is_asleep;
    bool is_silent;
    bool has_no_lanes; /* it reports a width, and that is 0 */
    bool is_inactive;  /* a port that reports the state of its link, and that is down */
    bool has_card;
    struct pcie_rate now;
    struct pcie_rate max;
    unsigned mps_bytes; /* 0 when unknown */
    struct word device_control;
    struct word correctable_status;
    uint32_t uncorrectable_status;
    /* Of `errors`; without them the rises are 0. */
    struct reading correctable_per_s;
    struct reading rises[PCIE_SEVERITY_COUNT];

    bool is_gpu;
    bool is_fabric_adapter;
    bool needs_bandwidth; /* it is, or leads to, a device whose link is worth a warning */
    bool is_made_up;      /* a port whose link's speed and width say nothing */
    bool has_traffic_source;
    struct reading util_pct;
    struct reading rx_bytes_per_s;
    struct reading tx_bytes_per_s;
    /* A card with a switch of its own: its GPU, and for all that is inside, its upstream port. */
    struct pcie_node *inner_gpu;
    struct pcie_node *card;

    enum pcie_verdict verdict;
    const char *no_verdict;   /* why */
    struct pcie_rate allowed; /* the lower of both ends' maxima */
    bool is_troubled;
    bool is_shown;
    bool hides_trouble;
};

/* A run of corrected errors on one function. */
struct pcie_error_spell {
    uint64_t order;
    double excess; /* errors beyond the accepted rate */
    double count;
    double span_s;
};

struct pcie_tree {
    struct pcie_node *nodes; /* by address, so parents come first */
    size_t count;
    size_t capacity;
    size_t left_out_count; /* inert functions, while nobody wants the table */
    struct pcie_node *first_root;
    uint64_t *folded;
    size_t folded_count;
    size_t folded_capacity;
    uint32_t names_hash;
    struct pcie_error_spell *spells;
    size_t spell_count;
    size_t spell_capacity;
};

/* tree.c */
void pcie_tree_build(struct pcie_tree *tree, const struct scene *scene);
void pcie_tree_free(void *tree);
const struct pcie_tree *pcie_tree_of(const struct scene *scene);
/* The node whose address `text` starts with, or NULL. */
struct pcie_node *pcie_tree_find(const struct pcie_tree *tree, const char *text);
/* Zeros where the backend has no such reading. */
struct pcie_rate pcie_read_rate(const struct entity *entity, const char *speed, const char *width);
/* Depth first; NULL after the last. */
struct pcie_node *pcie_tree_next(const struct pcie_node *node);
bool pcie_is_bridge(const struct pcie_node *node);
/* For the values that change. The backend sends them only when they do, so they outlast a source
 * that has gone stale; through this they do not. */
struct word pcie_live_word(const struct pcie_node *node, const char *key);
uint32_t pcie_live_bits(const struct pcie_node *node, const char *key);

/* kinds.c: which links are real, which leave a card, and which are worth a warning. */
void pcie_classify(struct pcie_tree *tree, const struct model *model);

/* accept.c: pcie.accept, the links that a site knows to be slower than their ends allow. */
bool pcie_check_acceptance(const char *value, struct error *error);
/* For the first function on a link. */
bool pcie_is_accepted(const struct pcie_node *device, struct pcie_rate allowed,
                      const struct settings *settings);

/* link.c */
void pcie_judge_links(struct pcie_tree *tree, const struct settings *settings);
/* The link is slower or narrower than it has been since hwtop started. */
bool pcie_has_fallen(const struct pcie_node *node);
const char *pcie_verdict_name(enum pcie_verdict verdict) NEVER_NULL;
enum role pcie_verdict_role(enum pcie_verdict verdict);
/* The node whose link stands for this one: for a GPU behind its card's own switch, the card. */
const struct pcie_node *pcie_outer_end(const struct pcie_node *node);
/* True for one function of each link that leaves a card: the first at its lower end. */
bool pcie_leads_link(const struct pcie_node *node);
bool pcie_rate_is_known(struct pcie_rate rate);
/* Each way, after the line code. */
double pcie_rate_bytes_per_s(struct pcie_rate rate);
const char *pcie_rate_format(char out[UNIT_TEXT_SIZE], struct pcie_rate rate);
#define PCIE_RATE_STRING(rate) pcie_rate_format((char[UNIT_TEXT_SIZE]){0}, rate)

/* The narrowest hop between a function and its root port, and that hop's lower end. */
struct reading pcie_path_bytes_per_s(const struct pcie_node *node, const struct pcie_node **hop);
/* The first function on the way up whose payload size differs from its parent's, or NULL. */
const struct pcie_node *pcie_path_mps_mismatch(const struct pcie_node *node);
