#include "backends/job/fabric_use.h"

#include "base/text.h"
#include "os/rank.h"

enum {
    MAX_DESCRIPTORS = 512 /* MPI and NCCL open their adapters early */
};

/* Verbs, Slingshot, Omni-Path, and Aries with Gemini. */
static const char *const adapters[] = {"/dev/infiniband/uverbs", "/dev/cxi", "/dev/hfi1",
                                       "/dev/kgni"};

/* Reading the link touches no file system. */
static bool is_adapter(int32_t pid, const char *descriptor)
{
    char path[64];
    if (sysfs_link(path, sizeof path, "/proc/%d/fd/%s", pid, descriptor) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(adapters); i++) {
        if (text_after(path, adapters[i]) != NULL)
            return true;
    }
    return false;
}

int fabric_use_read(int32_t pid, struct listing *listing, struct buffer *scratch, bool *can_send)
{
    int error = sysfs_list(listing, "/proc/%d/fd", pid);
    *can_send = false;
    for (size_t i = 0; error == 0 && !*can_send && i < listing->count && i < MAX_DESCRIPTORS; i++)
        *can_send = is_adapter(pid, listing->names[i]);
    if (!*can_send)
        return error;
    /* MPI opens the adapter even when every message will go through shared memory. */
    error = sysfs_slurp(scratch, "/proc/%d/environ", pid);
    *can_send = error == 0 && !ranks_are_all_local(buffer_text(scratch), scratch->length);
    return error;
}
