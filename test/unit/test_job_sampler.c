/* Sorting instruction addresses by library, from rings that are filled by hand. */
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backends/job/sampler.h"
#include "backends/job/sleep.h"
#include "os/rank.h"
#include "test/support/check.h"

enum {
    PROGRAM = 0x1100,
    LIBC = 0x2100,
    MPI = 0x3100,
    LIBEVENT = 0x4100,
    JIT = 0x5100,
    HEAP = 0x6100,
    DATA_BYTES = 4096,
};

static struct libraries parse(const char *maps)
{
    struct libraries libraries = {0};
    char *copy = strdup(maps);
    libraries_parse(&libraries, copy);
    free(copy);
    return libraries;
}

static const char MAPS[] =
    "1000-2000 r-xp 00000000 fe:00 11 /home/u/libmpi.so is my folder/solver\n"
    "2000-3000 r-xp 00026000 fe:00 12 /usr/lib/x86_64-linux-gnu/libc.so.6\n"
    "3000-4000 r-xp 00020000 fe:00 13 /usr/lib/libopen-pal.so.40.30.2 (deleted)\n"
    "4000-5000 r-xp 00020000 fe:00 14 /usr/lib/libevent_core-2.1.so.7\n"
    "5000-6000 rwxp 00000000 00:00 0 \n"
    "6000-7000 rw-p 00000000 00:00 0 [heap]\n"
    "7000-8000 r-xp 00001000 fe:00 15 /usr/lib/ld-linux-x86-64.so.2\n";

static void libraries_are_known_by_their_names(void **state)
{
    static const struct {
        const char *file;
        enum code_kind kind;
    } files[] = {
        {"/usr/lib/libmpi.so.40", CODE_MPI},
        {"/opt/cray/libmpi_gnu_123.so.12", CODE_MPI},
        {"/usr/lib/openmpi3/mca_btl_vader.so", CODE_MPI},
        {"/usr/lib/ucx/libuct_ib.so.0", CODE_MPI},
        {"/site-packages/nvidia/libnccl.so.2", CODE_MPI},
        {"/site-packages/torch/lib/libgomp-a34b3233.so.1", CODE_OPENMP},
        {"/opt/intel/libiomp5.so", CODE_OPENMP},
        {"/usr/lib/libcuda.so.550.54", CODE_GPU},
        {"/lib64/libc-2.17.so", CODE_SYSTEM},
        {"[vdso]", CODE_SYSTEM},
        {"/usr/lib/libmpir.so.23", CODE_OWN}, /* these three compute */
        {"/usr/lib/libcudnn.so.9", CODE_OWN},
        {"/usr/lib/libcrypto.so.3", CODE_OWN},
    };
    (void)state;
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        if (code_kind_of_file(files[i].file) != files[i].kind)
            fail_msg("%s", files[i].file);
    }
}

static void only_executable_mappings_count(void **state)
{
    struct libraries libraries = parse(MAPS);
    (void)state;
    assert_true(libraries.is_dynamic);
    assert_int_equal(libraries_find(&libraries, PROGRAM), CODE_OWN);
    assert_int_equal(libraries_find(&libraries, 0x3000), CODE_MPI);
    assert_int_equal(libraries_find(&libraries, LIBEVENT), CODE_MPI);
    assert_int_equal(libraries_find(&libraries, JIT), CODE_OWN);
    assert_int_equal(libraries_find(&libraries, HEAP), CODE_UNMAPPED);
    assert_int_equal(libraries_find(&libraries, 0x8000), CODE_UNMAPPED);
    libraries_free(&libraries);
    libraries = parse("1000-2000 r-xp 0 0:0 1 /static\n4000-5000 r-xp 0 0:0 1 /libevent.so\n");
    assert_false(libraries.is_dynamic);
    assert_int_equal(libraries_find(&libraries, LIBEVENT), CODE_OWN);
    libraries_free(&libraries);
}

static void add(struct sampler *sampler, uint64_t address, uint64_t caller)
{
    struct perf_event_mmap_page *page = sampler->ring;
    const struct sampler_record record = {.type = PERF_RECORD_SAMPLE,
                                          .size = sizeof record,
                                          .address = address,
                                          .stack = {HEAP, LIBC, caller},
                                          .valid_stack_bytes = sizeof record.stack};
    char bytes[sizeof record];
    memcpy(bytes, &record, sizeof record);
    for (size_t i = 0; i < sizeof record; i++)
        ((char *)sampler->ring)[(size_t)getpagesize() + page->data_head++ % DATA_BYTES] = bytes[i];
}

static void libc_works_for_its_caller_however_the_ring_wraps(void **state)
{
    struct libraries libraries = parse(MAPS);
    struct sampler sampler = {calloc(1, (size_t)getpagesize() + DATA_BYTES), DATA_BYTES};
    struct sample_counts counts = {0};
    (void)state;
    for (int round = 0; round < 100; round++) {
        add(&sampler, PROGRAM, MPI); /* a callback, or a stale word on the stack */
        add(&sampler, MPI, PROGRAM);
        add(&sampler, LIBC, MPI);
        add(&sampler, LIBC, PROGRAM);
        add(&sampler, LIBC, 0);
        assert_true(sampler_drain(&sampler, &libraries, true, &counts));
    }
    assert_int_equal(counts.of[CODE_OWN], 100);
    assert_int_equal(counts.of[CODE_MPI], 200);
    assert_int_equal(counts.of[CODE_SYSTEM], 200);

    add(&sampler, 0x9000, 0);
    assert_false(sampler_drain(&sampler, &libraries, true, &counts));
    assert_int_equal(counts.of[CODE_OWN], 100);
    assert_true(sampler_drain(&sampler, &libraries, false, &counts));
    assert_int_equal(counts.of[CODE_OWN], 101);
    libraries_free(&libraries);
    free(sampler.ring);
}

static void the_innermost_launcher_numbers_the_ranks(void **state)
{
    static const char nested[] = "SLURM_PROCID=0\0XRANK=9\0PMI_RANK=7\0LOCAL_RANK=1";
    static const char broken[] = "RANK=first\0PMI_RANK=-1\0SLURM_PROCID=12";
    uint32_t rank = 0;
    (void)state;
    assert_true(rank_of_environment(nested, sizeof nested, &rank));
    assert_int_equal(rank, 7);
    assert_true(rank_of_environment(broken, sizeof broken, &rank));
    assert_int_equal(rank, 12);
    assert_false(rank_of_environment(broken, sizeof broken - 2, &rank)); /* cut short */
}

static void the_innermost_launcher_says_whether_all_ranks_are_here(void **state)
{
    static const char step[] = "SLURM_JOB_NUM_NODES=4\0SLURM_STEP_NUM_NODES=1";
    /* mpirun starts its daemons on the other nodes as a step of their own. */
    static const char daemon[] = "SLURM_STEP_NUM_NODES=1\0OMPI_COMM_WORLD_SIZE=8\0"
                                 "OMPI_COMM_WORLD_LOCAL_SIZE=4";
    static const char half_told[] = "PMI_SIZE=1";
    (void)state;
    assert_true(ranks_are_all_local(step, sizeof step));
    assert_false(ranks_are_all_local(daemon, sizeof daemon));
    assert_false(ranks_are_all_local(half_told, sizeof half_told));
}

static void not_every_uninterruptible_sleep_is_for_storage(void **state)
{
    (void)state;
    assert_int_equal(sleep_kind_of('D', "folio_wait_bit_common"), SLEEP_BLOCKED);
    assert_int_equal(sleep_kind_of('D', NULL), SLEEP_BLOCKED);
    assert_int_equal(sleep_kind_of('S', "ptlrpc_set_wait"), SLEEP_BLOCKED);
    assert_int_equal(sleep_kind_of('D', "kernel_clone"), SLEEP_IDLE);
    assert_int_equal(sleep_kind_of('S', "futex_do_wait"), SLEEP_LOCKED);
    assert_int_equal(sleep_kind_of('S', "ep_poll"), SLEEP_IDLE);
    assert_int_equal(sleep_kind_of('T', "do_signal_stop"), SLEEP_STOPPED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(libraries_are_known_by_their_names),
        cmocka_unit_test(only_executable_mappings_count),
        cmocka_unit_test(libc_works_for_its_caller_however_the_ring_wraps),
        cmocka_unit_test(the_innermost_launcher_numbers_the_ranks),
        cmocka_unit_test(the_innermost_launcher_says_whether_all_ranks_are_here),
        cmocka_unit_test(not_every_uninterruptible_sleep_is_for_storage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
