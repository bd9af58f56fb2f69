/* A plugin that offers one field and misbehaves as VENDOR_ROGUE says. */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "test/support/vendor_plugin.h"

static bool is(const char *mode)
{
    const char *chosen = getenv("VENDOR_ROGUE");

    return chosen != NULL && strcmp(chosen, mode) == 0;
}

/* As in a stuck driver, no signal but SIGKILL ends it. */
static void hang_if(const char *mode)
{
    sigset_t all;

    sigfillset(&all);
    while (is(mode))
        sigsuspend(&all);
}

__attribute__((constructor)) static void load(void)
{
    hang_if("hang-loading");
    if (is("abort-loading"))
        abort();
}

__attribute__((destructor)) static void unload(void)
{
    hang_if("hang-unloading");
}

/* As a dying process does, it closes its files some time before it has a status. */
static void die_slowly(void)
{
    for (int fd = 0; fd < 16; fd++)
        close(fd);
    usleep(20000);
    raise(SIGSEGV);
}

static uint32_t offered_field(void)
{
    return 50013;
}

static rdc_status answer(struct rdc_gpu_field_value *value, rdc_deliver_fn *deliver, void *user)
{
    static int answers;

    value->field_value.value.l_int = 55;
    hang_if("hang");
    if (is("exit"))
        exit(0);
    if (is("crash"))
        raise(SIGSEGV);
    if (is("crash-slowly") && ++answers == 3)
        die_slowly();
    if (is("print")) {
        puts("\033[2Jrogue says hello");
        fflush(stdout);
        fputs("rogue complains\n", stderr);
    }
    if (is("endless-text")) {
        value->field_value.type = RDC_TYPE_STRING;
        memset(value->field_value.value.str, 'x', sizeof value->field_value.value.str);
    }
    while (is("flood") && deliver(value, 1, user) == RDC_ST_OK)
        continue;
    return deliver(value, is("overcount") ? 1000000 : 1, user);
}
