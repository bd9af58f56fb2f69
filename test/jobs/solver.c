/* An MPI job that computes and then reduces, step after step.
 *
 *     solver SECONDS [UNITS [HOW]]
 *
 * The last rank does UNITS of work in each step, and the others 10. HOW is a list of these words:
 * `deadlock`; `startup`, in which rank 0 alone works at the start and the end; `copy` or `read`, in
 * which the work is libc's or the kernel's; `chatter`, in which it is all small messages;
 * `exchange`, which adds large ones; or `write FILE`, in which rank 0 writes small synchronous
 * pieces. */
#include <fcntl.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "test/jobs/work.h"

enum {
    COPY_BYTES = 1 << 20,
    MESSAGE_BYTES = 16 << 20,
};

static double waited_s;

static void copy(double units)
{
    static char from[COPY_BYTES];
    static char to[COPY_BYTES];
    void *(*volatile move)(void *, const void *, size_t) = memcpy;
    for (int i = 0; i < (int)(units * 20); i++)
        move(to, from, sizeof to);
}

static void read_zeros(double units)
{
    static char zeros[COPY_BYTES];
    const int fd = open("/dev/zero", O_RDONLY);
    for (int i = 0; i < (int)(units * 20); i++) {
        if (read(fd, zeros, sizeof zeros) < 0)
            MPI_Abort(MPI_COMM_WORLD, 1);
    }
    close(fd);
}

static void chatter(void)
{
    static double numbers[1024];
    compute(0.01);
    const double before_s = MPI_Wtime();
    MPI_Allreduce(MPI_IN_PLACE, numbers, 1024, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    waited_s += MPI_Wtime() - before_s;
}

static void exchange(int rank, int size)
{
    static char out[MESSAGE_BYTES];
    static char in[MESSAGE_BYTES];
    const double before_s = MPI_Wtime();
    MPI_Sendrecv(out, sizeof out, MPI_BYTE, (rank + 1) % size, 0, in, sizeof in, MPI_BYTE,
                 (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    waited_s += MPI_Wtime() - before_s;
}

static void work(const char *how, double units)
{
    if (strstr(how, "copy") != NULL)
        copy(units);
    else if (strstr(how, "read") != NULL)
        read_zeros(units);
    else if (strstr(how, "chatter") != NULL)
        chatter();
    else
        compute(units);
}

static void write_pieces(int fd)
{
    static const char piece[512];
    for (double until = now_s() + 0.05; now_s() < until;) {
        if (pwrite(fd, piece, sizeof piece, 0) < 0)
            MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

int main(int argc, char **argv)
{
    int rank;
    int size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const double seconds = strtod(argv[1], NULL);
    const double units = argc > 2 && rank == size - 1 ? strtod(argv[2], NULL) : 10;
    const char *how = argc > 3 ? argv[3] : "";
    const int fd = argc > 4 && rank == 0 ? open(argv[4], O_WRONLY | O_CREAT | O_DSYNC, 0600) : -1;
    const double alone_units = strstr(how, "startup") != NULL && rank == 0 ? 500 : 0;
    int is_over = 0;

    if (strstr(how, "deadlock") != NULL) {
        alarm((unsigned)seconds);
        MPI_Recv(&is_over, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    compute(alone_units);
    if (strstr(how, "exchange") != NULL)
        exchange(rank, size); /* the first one connects, and maps the buffers */
    MPI_Barrier(MPI_COMM_WORLD);
    waited_s = 0;
    const double start_s = MPI_Wtime();
    while (!is_over) {
        work(how, units);
        if (strstr(how, "exchange") != NULL)
            exchange(rank, size);
        if (fd >= 0)
            write_pieces(fd);
        const double before_s = MPI_Wtime();
        const int is_late = before_s - start_s >= seconds;
        MPI_Allreduce(&is_late, &is_over, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
        waited_s += MPI_Wtime() - before_s;
    }
    report(rank, MPI_Wtime() - start_s, waited_s);
    compute(alone_units);
    MPI_Finalize();
    return 0;
}
