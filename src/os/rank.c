#include "os/rank.h"

#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "base/text.h"

/* Innermost launcher first: one that another started inherits the outer one's variable. */
static const char *const variables[] = {
    "RANK", /* torchrun */
    "OMPI_COMM_WORLD_RANK",
    "MV2_COMM_WORLD_RANK",
    "PMI_RANK",
    "PMIX_RANK",
    "PALS_RANKID",
    "ALPS_APP_PE",
    "JSM_NAMESPACE_RANK",
    "FLUX_TASK_RANK",
    "SLURM_PROCID",
};

/* In the same order: the counts of all ranks and of those on this node, or else of nodes. */
static const struct {
    const char *all;
    const char *here;
} sizes[] = {
    {"WORLD_SIZE", "LOCAL_WORLD_SIZE"},
    {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_SIZE"},
    {"PMI_SIZE", "MPI_LOCALNRANKS"},
    {"PMI_SIZE", "PMI_LOCAL_SIZE"},
    {"FLUX_JOB_NNODES", NULL},
    {"SLURM_STEP_NUM_NODES", NULL},
    {"SLURM_JOB_NUM_NODES", NULL},
};

static bool parse_rank(const char *text, uint32_t *rank)
{
    uint64_t value = 0;
    if (text == NULL || !parse_u64(text, &value) || value > INT32_MAX)
        return false;
    *rank = (uint32_t)value;
    return true;
}

static bool find_number(const char *bytes, size_t length, const char *name, uint32_t *number)
{
    for (size_t at = 0, size; at < length; at += size + 1) {
        size = strnlen(bytes + at, length - at);
        const char *rest = at + size < length ? text_after(bytes + at, name) : NULL;
        if (rest != NULL && *rest == '=' && parse_rank(rest + 1, number))
            return true;
    }
    return false;
}

bool rank_of_environment(const char *bytes, size_t length, uint32_t *rank)
{
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        if (find_number(bytes, length, variables[i], rank))
            return true;
    }
    return false;
}

bool ranks_are_all_local(const char *bytes, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        uint32_t all = 0;
        uint32_t here = 1;
        if (find_number(bytes, length, sizes[i].all, &all) &&
            (sizes[i].here == NULL || find_number(bytes, length, sizes[i].here, &here)))
            return all == here;
    }
    return false;
}

bool rank_of_self(uint32_t *rank)
{
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        if (parse_rank(getenv(variables[i]), rank))
            return true;
    }
    return false;
}
