#include "cli/chosen_events.h"

#include "base/files.h"
#include "model/backend.h"
#include "worker/child.h"

enum {
    PATIENCE_MS = 30000
};

struct inquiry {
    const struct words *lists;
    const struct settings *settings;
};

static void inquire(struct channel channel, void *context)
{
    const struct inquiry *inquiry = context;
    struct error error = {""};
    for (const struct backend *const *backend = backend_registry; *backend != NULL; backend++) {
        for (size_t i = 0; (*backend)->check_events != NULL && i < inquiry->lists->count; i++) {
            if (!(*backend)->check_events(inquiry->settings, inquiry->lists->items[i], &error)) {
                file_write_all(channel.answers, &error, sizeof error);
                return;
            }
        }
    }
}

/* In a child, since a name may need libpfm4, and loading it costs memory and any capabilities. */
bool chosen_events_check(const struct options *options, const struct settings *settings,
                         struct error *error)
{
    struct inquiry inquiry = {&options->events, settings};
    struct child child;
    if (options->events.count == 0 || !child_start(&child, "names", inquire, &inquiry, error))
        return true;
    return !child_take_answer(&child, error, sizeof *error, PATIENCE_MS);
}
