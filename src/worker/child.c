#include "worker/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/signals.h"
#include "base/text.h"

enum {
    REQUESTS_FD = 3,
    ANSWERS_FD,
    FIRST_FREE_FD,
    HIGHEST_OWN_FD = 511
};

enum {
    READ_END,
    WRITE_END
};

static void become_worker(const char *name, pid_t parent, struct channel channel, int output)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
    char title[16];
    text_format(title, sizeof title, "hwtop:%s", name);
    prctl(PR_SET_NAME, title);
    setsid();

    /* Moved up first, in case hwtop was started with one of 0 to 2 closed. */
    channel.requests = fcntl(channel.requests, F_DUPFD, FIRST_FREE_FD);
    channel.answers = fcntl(channel.answers, F_DUPFD, FIRST_FREE_FD);
    output = fcntl(output, F_DUPFD, FIRST_FREE_FD);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    dup3(channel.requests, REQUESTS_FD, O_CLOEXEC);
    dup3(channel.answers, ANSWERS_FD, O_CLOEXEC);
    for (int fd = FIRST_FREE_FD; fd <= HIGHEST_OWN_FD; fd++)
        close(fd);
    __fpurge(stdout);
    setvbuf(stdout, NULL, _IONBF, 0);

    signals_leave_to_parent();
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

bool child_start(struct child *child, const char *name, child_fn *run, void *context,
                 struct error *error)
{
    int requests[2] = {-1, -1};
    int answers[2] = {-1, -1};
    int output[2] = {-1, -1};
    const pid_t parent = getpid();
    pid_t pid = -1;
    /* Until the child has its own handlers, one of hwtop's must not run in it. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    if (pipe2(requests, O_CLOEXEC) == 0 && pipe2(answers, O_CLOEXEC) == 0 &&
        pipe2(output, O_CLOEXEC) == 0)
        pid = fork();
    if (pid == 0) {
        become_worker(name, parent, (struct channel){requests[READ_END], answers[WRITE_END]},
                      output[WRITE_END]);
        run((struct channel){REQUESTS_FD, ANSWERS_FD}, context);
        _exit(0);
    }
    if (pid < 0)
        error_set(error, "cannot start a worker: %s", strerror(errno));
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(answers[WRITE_END]);
    close(output[WRITE_END]);
    *child = (struct child){
        .pid = pid > 0 ? pid : 0,
        .channel = {requests[WRITE_END], answers[READ_END]},
        .output = output[READ_END],
        .sigpipe_guard = requests[READ_END],
    };
    fcntl(child->channel.requests, F_SETFL, O_NONBLOCK);
    fcntl(child->channel.answers, F_SETFL, O_NONBLOCK);
    fcntl(child->output, F_SETFL, O_NONBLOCK);
    if (pid < 0)
        child_close(child);
    return pid > 0;
}

bool child_reap(struct child *child)
{
    if (child->pid == 0)
        return true;
    /* While it is a zombie its group's id cannot be reused, so that is when to clear the group. */
    siginfo_t info = {0};
    if (waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0) {
        if (info.si_pid == 0)
            return false;
        kill(-child->pid, SIGKILL);
        waitpid(child->pid, &child->status, 0);
    }
    child->pid = 0;
    return true;
}

bool child_await(struct child *child, uint64_t deadline_ns)
{
    while (!child_reap(child) && clock_monotonic_ns() < deadline_ns)
        nanosleep(&(struct timespec){.tv_nsec = 250000}, NULL);
    return child->pid == 0;
}

void child_kill(struct child *child)
{
    if (child->pid == 0)
        return;
    kill(-child->pid, SIGKILL);
    kill(child->pid, SIGKILL);
}

static void close_once(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

void child_hang_up(struct child *child)
{
    close_once(&child->channel.requests);
    close_once(&child->channel.answers);
    close_once(&child->sigpipe_guard);
}

void child_close(struct child *child)
{
    child_hang_up(child);
    close_once(&child->output);
}

bool child_take_answer(struct child *child, void *answer, size_t size, int patience_ms)
{
    struct pollfd answers = {.fd = child->channel.answers, .events = POLLIN};
    const bool has_answer =
        poll(&answers, 1, patience_ms) > 0 && read(answers.fd, answer, size) == (ssize_t)size;
    child_kill(child);
    child_await(child, clock_monotonic_ns() + NS_PER_S);
    child_close(child);
    return has_answer;
}

void child_describe_end(const struct child *child, char *out, size_t size)
{
    if (WIFSIGNALED(child->status))
        text_format(out, size, "was killed by signal %d (%s)", WTERMSIG(child->status),
                    strsignal(WTERMSIG(child->status)));
    else
        text_format(out, size, "exited with status %d", WEXITSTATUS(child->status));
}
