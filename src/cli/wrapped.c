#include "cli/wrapped.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/signals.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/keeper.h"
#include "os/launched.h"

enum {
    KILLED_BY = 128
};

static struct {
    const char *path;
    pid_t keeper_pid;
    volatile sig_atomic_t link;
    bool is_running;
    int wait_status;
    struct sigaction on_crash[SIGSYS + 1];
} command = {.link = -1, .wait_status = W_EXITCODE(EXIT_FAILED, 0)};

/* False when nothing has come. A keeper that has been killed counts as the command's end. */
static bool hear(struct keeper_note *note, bool waits)
{
    ssize_t count;
    do
        count = recv(command.link, note, sizeof *note, waits ? 0 : MSG_DONTWAIT);
    while (count < 0 && errno == EINTR);
    if (count < 0 && errno == EAGAIN)
        return false;
    if (count != sizeof *note)
        *note = (struct keeper_note){.type = NOTE_ENDED, .number = W_EXITCODE(EXIT_FAILED, 0)};
    if (note->type == NOTE_ENDED) {
        command.is_running = false;
        command.wait_status = note->number;
    }
    return true;
}

/* Returns the command's pid, or a negative errno. */
static int32_t start_keeper(const char *const *words)
{
    int ends[2];
    struct keeper_note note;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return -errno;
    command.keeper_pid = fork();
    const int cause = errno;
    if (command.keeper_pid == 0) {
        close(ends[0]);
        keeper_run(ends[1], words);
    }
    close(ends[1]);
    command.link = ends[0];
    if (command.keeper_pid < 0)
        return -cause;
    return hear(&note, true) && note.type == NOTE_FORKED ? note.number : -ECHILD;
}

bool wrapped_prepare(const char *const *words, bool is_the_job, struct error *error)
{
    const char *slash = strrchr(words[0], '/');
    command.path = words[0];
    text_copy(launched.name, sizeof launched.name, slash != NULL ? slash + 1 : words[0]);
    const int32_t pid = start_keeper(words);
    if (pid < 0)
        return fail(error, "cannot start %s: %s", words[0], strerror(-pid));
    launched.pid = pid;
    launched.keeper_pid = is_the_job ? command.keeper_pid : 0;
    signals_catch(SIGCHLD);
    return true;
}

/* A crash, a broken pipe or a limit of hwtop's own, as against a terminal's signal or an alarm. */
static bool is_own_doing(int number, const siginfo_t *info)
{
    if (info->si_code <= 0)
        return info->si_pid == getpid();
    return number != SIGINT && number != SIGQUIT && number != SIGHUP && number != SIGALRM;
}

static void tell_keeper(int number, siginfo_t *info, void *context)
{
    (void)context;
    const int saved_errno = errno;
    const struct keeper_note note = {.type = NOTE_SIGNAL,
                                     .number = number,
                                     .sender_pid = info->si_pid,
                                     .signal_code = info->si_code,
                                     .signal_value = info->si_value};
    if (!is_own_doing(number, info)) {
        send(command.link, &note, sizeof note, MSG_NOSIGNAL);
    } else if (signal_is_fault(number)) {
        sigaction(number, &command.on_crash[number], NULL);
        raise(number);
    }
    errno = saved_errno;
}

bool wrapped_release(struct error *error)
{
    const struct sigaction action = {.sa_sigaction = tell_keeper,
                                     .sa_flags = SA_SIGINFO | SA_RESTART};
    struct keeper_note note = {.type = NOTE_RELEASE};
    for (int number = 1; number <= SIGRTMAX; number++) {
        if (signal_is_deadly(number))
            sigaction(number, &action, signal_is_fault(number) ? &command.on_crash[number] : NULL);
    }
    command.is_running = true;
    send(command.link, &note, sizeof note, MSG_NOSIGNAL);
    hear(&note, true);
    if (note.type != NOTE_EXECUTED || note.number == 0)
        return true;
    return fail(error, "cannot run %s: %s", command.path, strerror(note.number));
}

bool wrapped_has_ended(bool waits)
{
    struct keeper_note note;
    while (command.is_running && hear(&note, waits))
        continue;
    return !command.is_running;
}

int wrapped_finish(void)
{
    wrapped_has_ended(true);
    shutdown(command.link, SHUT_RDWR);
    while (command.keeper_pid > 0 && waitpid(command.keeper_pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    if (!WIFSIGNALED(command.wait_status))
        return WEXITSTATUS(command.wait_status);
    /* A core of hwtop's would replace the command's. */
    prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
    end_by_signal(WTERMSIG(command.wait_status));
    return KILLED_BY + WTERMSIG(command.wait_status);
}
