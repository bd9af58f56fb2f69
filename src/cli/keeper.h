/* The process between hwtop and its command. It adopts the command's orphans, and it shares the
 * command's process group and cgroup, so that it knows which signals have reached the command. */
#pragma once

#include <signal.h>
#include <stdint.h>

/* One packet on the link, in either direction. */
struct keeper_note {
    enum {
        NOTE_RELEASE,  /* to the keeper: let the command run */
        NOTE_SIGNAL,   /* to the keeper: hwtop has been sent this one */
        NOTE_FORKED,   /* the command's pid, or a negative errno */
        NOTE_EXECUTED, /* 0, or the errno of exec */
        NOTE_ENDED,    /* the command's wait status; a SIGCHLD follows */
    } type;
    int32_t number;
    int32_t sender_pid;
    int32_t signal_code;
    union sigval signal_value;
};

/* Runs in a new child of hwtop, until hwtop closes the link. It overwrites what stands before
 * `words` in main's arguments. */
_Noreturn void keeper_run(int link, const char *const *words);
