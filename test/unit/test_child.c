/* A worker's process: its pipes and its CPU time. */
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "test/support/check.h"
#include "worker/child.h"

#define PATIENCE_NS (60 * NS_PER_S)
#define SPIN_NS (20 * NS_PER_MS)

static struct child started(child_fn *run)
{
    struct child child;
    struct error error;
    assert_true(child_start(&child, "test", run, NULL, &error));
    return child;
}

static void end(struct child *child)
{
    assert_true(child_await(child, clock_monotonic_ns() + PATIENCE_NS));
    assert_int_equal(child->status, 0);
    child_close(child);
}

static void echo(struct channel channel, void *context)
{
    (void)context;
    for (char byte; read(channel.requests, &byte, 1) == 1 && write(channel.answers, &byte, 1) == 1;)
        continue;
}

static void spin(struct channel channel, void *context)
{
    (void)channel;
    (void)context;
    while (clock_cpu_ns() < SPIN_NS)
        continue;
}

static void await_death(const struct child *child)
{
    siginfo_t info;
    assert_int_equal(waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOWAIT), 0);
}

static void one_hears_the_hang_up_though_a_younger_one_lives_on(void **state)
{
    struct child first = started(echo);
    struct child second = started(echo);
    child_hang_up(&first);
    end(&first);

    char answer = '\0';
    assert_int_equal(write(second.channel.requests, "x", 1), 1);
    poll(&(struct pollfd){second.channel.answers, POLLIN, 0}, 1, PATIENCE_NS / NS_PER_MS);
    assert_int_equal(read(second.channel.answers, &answer, 1), 1);
    assert_int_equal(answer, 'x');
    child_hang_up(&second);
    end(&second);
    (void)state;
}

static void a_request_to_one_that_has_died_raises_no_sigpipe(void **state)
{
    struct child child = started(spin);
    char answer;
    signal(SIGPIPE, SIG_DFL);
    await_death(&child);
    assert_int_equal(write(child.channel.requests, "x", 1), 1);
    assert_int_equal(read(child.channel.answers, &answer, 1), 0);
    end(&child);
    (void)state;
}

static void its_cpu_time_is_known_until_it_is_reaped(void **state)
{
    struct child child = started(spin);
    await_death(&child);
    assert_in_range(clock_child_cpu_ns(child.pid), SPIN_NS, PATIENCE_NS);
    end(&child);
    assert_int_equal(clock_child_cpu_ns(child.pid), 0);
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_hears_the_hang_up_though_a_younger_one_lives_on),
        cmocka_unit_test(a_request_to_one_that_has_died_raises_no_sigpipe),
        cmocka_unit_test(its_cpu_time_is_known_until_it_is_reaped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
