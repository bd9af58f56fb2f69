#include "cli/keeper.h"

#include <errno.h>
#include <poll.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/clock.h"
#include "os/launched.h"

/* A scheduler may signal a cgroup's processes one by one, hwtop first. */
#define HOLD_NS (100 * NS_PER_MS)
/* How late hwtop may be in telling of a signal that the keeper has had too. */
#define MEMORY_NS (5 * NS_PER_S)

enum {
    MAX_WAITING = 256,
    CANNOT_EXECUTE = 126, /* these two as a shell gives them */
    NOT_FOUND = 127,
};

/* Signals that one of the two has had, and that wait for their twins. */
struct waiting {
    struct keeper_note notes[MAX_WAITING];
    uint64_t until_ns[MAX_WAITING];
    size_t count;
};

struct keeper {
    int link;
    int gate;
    pid_t hwtop_pid;
    pid_t command_pid; /* 0 once it has ended */
    struct waiting hwtop_had;
    struct waiting keeper_had;
};

static void tell(const struct keeper *keeper, struct keeper_note note)
{
    send(keeper->link, &note, sizeof note, MSG_NOSIGNAL);
}

static _Noreturn void run_when_released(int gate, const char *const *words)
{
    char byte;
    prctl(PR_SET_NAME, launched.name);
    if (read(gate, &byte, 1) != 1)
        _exit(0);
    /* execvp changes none of them, whatever its type says. */
    char *const *arguments;
    memcpy(&arguments, &words, sizeof arguments);
    execvp(words[0], arguments);
    const int cause = errno;
    send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
    _exit(cause == ENOENT ? NOT_FOUND : CANNOT_EXECUTE);
}

/* Returns the descriptor on which every signal arrives, or -1. The command gets the mask and the
 * handling of SIGCHLD that hwtop was started with. */
static int fork_command(struct keeper *keeper, const char *const *words)
{
    sigset_t all;
    sigset_t mask;
    struct sigaction on_child;
    int ends[2];
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);
    const int signals = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signals < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 ||
        (keeper->command_pid = fork()) < 0)
        return -1;
    if (keeper->command_pid == 0) {
        close(ends[0]);
        close(keeper->link);
        sigaction(SIGCHLD, &on_child, NULL);
        sigprocmask(SIG_SETMASK, &mask, NULL);
        run_when_released(ends[1], words);
    }
    close(ends[1]);
    keeper->gate = ends[0];
    return signals;
}

/* The gate closes with a successful exec. */
static void release(const struct keeper *keeper)
{
    int cause = 0;
    send(keeper->gate, "", 1, MSG_NOSIGNAL);
    if (read(keeper->gate, &cause, sizeof cause) != sizeof cause)
        cause = 0;
    tell(keeper, (struct keeper_note){.type = NOTE_EXECUTED, .number = cause});
}

static void reap(struct keeper *keeper)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid != keeper->command_pid)
            continue;
        keeper->command_pid = 0;
        tell(keeper, (struct keeper_note){.type = NOTE_ENDED, .number = status});
        if (getppid() == keeper->hwtop_pid)
            kill(keeper->hwtop_pid, SIGCHLD);
    }
}

static void pass_on(const struct keeper *keeper, const struct keeper_note *note)
{
    if (keeper->command_pid == 0)
        return;
    if (note->signal_code == SI_QUEUE)
        sigqueue(keeper->command_pid, note->number, note->signal_value);
    else
        kill(keeper->command_pid, note->number);
}

static bool add(struct waiting *waiting, const struct keeper_note *note, uint64_t wait_ns)
{
    if (waiting->count == MAX_WAITING)
        return false;
    waiting->notes[waiting->count] = *note;
    waiting->until_ns[waiting->count++] = clock_monotonic_ns() + wait_ns;
    return true;
}

static void drop(struct waiting *waiting, size_t place)
{
    for (waiting->count--; place < waiting->count; place++) {
        waiting->notes[place] = waiting->notes[place + 1];
        waiting->until_ns[place] = waiting->until_ns[place + 1];
    }
}

static bool drop_twin(struct waiting *waiting, const struct keeper_note *note)
{
    for (size_t i = 0; i < waiting->count; i++) {
        if (waiting->notes[i].number == note->number &&
            waiting->notes[i].sender_pid == note->sender_pid) {
            drop(waiting, i);
            return true;
        }
    }
    return false;
}

static bool is_overdue(const struct waiting *waiting)
{
    return waiting->count > 0 && clock_monotonic_ns() >= waiting->until_ns[0];
}

/* Nobody aims at the keeper: what it gets went to the whole group, and so to the command, unless
 * that has made a group of its own. */
static void hear_signals(struct keeper *keeper, int signals)
{
    while (is_overdue(&keeper->keeper_had))
        drop(&keeper->keeper_had, 0);
    for (struct signalfd_siginfo info; read(signals, &info, sizeof info) == sizeof info;) {
        const struct keeper_note note = {.number = (int32_t)info.ssi_signo,
                                         .sender_pid = (int32_t)info.ssi_pid};
        if (note.number == SIGCHLD)
            reap(keeper);
        else if (getpgid(keeper->command_pid) == getpgrp() && !drop_twin(&keeper->hwtop_had, &note))
            add(&keeper->keeper_had, &note, MEMORY_NS);
    }
}

static bool hear_hwtop(struct keeper *keeper)
{
    struct keeper_note note;
    if (recv(keeper->link, &note, sizeof note, 0) != sizeof note)
        return false;
    if (note.type == NOTE_RELEASE)
        release(keeper);
    else if (!drop_twin(&keeper->keeper_had, &note) && !add(&keeper->hwtop_had, &note, HOLD_NS))
        pass_on(keeper, &note);
    return true;
}

static int patience_ms(const struct waiting *waiting)
{
    const uint64_t now_ns = clock_monotonic_ns();
    if (waiting->count == 0)
        return -1;
    return (int)((larger(waiting->until_ns[0], now_ns) - now_ns) / NS_PER_MS) + 1;
}

/* Or `pkill hwtop` would look like a signal to the group. What `pkill -f` still finds in its line,
 * it finds in the command's too. */
static void drop_hwtops_name(const char *first_word)
{
    static const char name[] = "job-keeper";
    char *line = program_invocation_name;
    prctl(PR_SET_NAME, name);
    strncpy(line, name, (size_t)(first_word - line) - 1);
}

void keeper_run(int link, const char *const *words)
{
    struct keeper keeper = {.link = link, .hwtop_pid = getppid()};
    drop_hwtops_name(words[0]);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const int signals = fork_command(&keeper, words);
    tell(&keeper, (struct keeper_note){.type = NOTE_FORKED,
                                       .number = signals < 0 ? -errno : keeper.command_pid});
    for (bool goes_on = signals >= 0; goes_on;) {
        struct pollfd fds[] = {{.fd = link, .events = POLLIN}, {.fd = signals, .events = POLLIN}};
        poll(fds, 2, patience_ms(&keeper.hwtop_had));
        hear_signals(&keeper, signals);
        goes_on = fds[0].revents == 0 || hear_hwtop(&keeper);
        while (is_overdue(&keeper.hwtop_had) || (!goes_on && keeper.hwtop_had.count > 0)) {
            pass_on(&keeper, &keeper.hwtop_had.notes[0]);
            drop(&keeper.hwtop_had, 0);
        }
    }
    _exit(0);
}
