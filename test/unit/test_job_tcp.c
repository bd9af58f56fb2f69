/* Two even ranks over TCP, of which only one was sampled at a system call. */
#include <stdlib.h>

#include "test/support/check.h"
#include "test/support/rig.h"
#include "views/job/trial.h"

struct job {
    struct ledger ledger;
    struct process_account ranks[2];
    struct process_account *listed[2];
    struct thread_account threads[2];
};

/* Over 10 s each spends 6 s in the kernel and 1 s in MPI's own code. */
static struct job *new_job(void)
{
    struct job *job = xcalloc(1, sizeof *job);
    for (size_t i = 0; i < 2; i++) {
        const double polling_s = i == 0 ? 6 : 0;
        const double work[WORK_COUNT] = {[WORK_WALL] = 10,           [WORK_RUN] = 10,
                                         [WORK_KERNEL] = 6,          [WORK_POLLING] = polling_s,
                                         [WORK_MPI] = 1 + polling_s, [WORK_SAMPLES] = 400};
        job->threads[i].state = 'R';
        job->ranks[i] =
            (struct process_account){.is_rank = true, .has_mpi = true, .threads = &job->threads[i]};
        job->listed[i] = &job->ranks[i];
        for (enum work part = 0; part < WORK_COUNT; part++) {
            job->threads[i].work[SPAN_SETTLED][part] = work[part];
            job->ranks[i].work[SPAN_SETTLED][part] = work[part];
            job->ledger.work[SPAN_SETTLED][part] += work[part];
        }
    }
    job->ledger.processes = job->ledger.ranks = job->listed;
    job->ledger.count = job->ledger.ranks_listed = job->ledger.most_ranks = 2;
    job->ledger.faster_port.table = "port";
    return job;
}

static struct charge charge_of(rule_fn *rule, double ethernet_bytes)
{
    struct rig *rig = rig_new(NULL);
    struct job *job = new_job();
    const struct scene scene = board_scene(&rig->board);
    const double room[ROOM_COUNT] = {[ROOM_CAPACITY] = 20, [ROOM_ETHERNET_BYTES] = ethernet_bytes};
    struct charge charge = {0};
    rule(&(struct trial){.scene = &scene,
                         .ledger = &job->ledger,
                         .span = SPAN_SETTLED,
                         .work = job->ledger.work[SPAN_SETTLED],
                         .room = room,
                         .wall_s = 10},
         &charge);
    free(job);
    rig_free(rig);
    return charge;
}

static void both_wait_for_tcp_and_neither_for_the_other(void **state)
{
    assert_near(charge_of(test_mpi_over_tcp, 1e9).cost_pct, 70, 1e-9);
    assert_true(charge_of(test_imbalance, 1e9).strength < 1);
    (void)state;
}

static void without_traffic_the_one_in_the_kernel_is_late(void **state)
{
    assert_true(charge_of(test_imbalance, 0).strength >= 1);
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_wait_for_tcp_and_neither_for_the_other),
        cmocka_unit_test(without_traffic_the_one_in_the_kernel_is_late),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
