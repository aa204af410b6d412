/* The replica services. Alone, a program is replica 0 of 1. Under mpirun, the first all_reduce loads Open MPI.
 * A replica that fails exits without finalising, and mpirun then ends the others. */
#include "runtime/program.h"
#include "runtime/service.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LIBRARY "libmpi.so.40"

enum { MOST_AT_ONCE = 1 << 24 }; /* elements in one message */

/* The few parts of Open MPI's interface that are needed. Its handles are the addresses of exported objects. */
typedef void *MpiHandle;
typedef void MpiCombiner(void *in, void *inout, int *count, MpiHandle *type);

static struct {
    void *library;
    int (*all_reduce)(const void *from, void *to, int count, MpiHandle type, MpiHandle op, MpiHandle group);
    int (*finalize)(void);
    MpiHandle world, max, combine;
    MpiHandle words[sizeof(int64_t) + 1]; /* by their size in bytes */
} mpi;

typedef enum { SUM, MAX, MIN } Reduction;

/* The collective in progress. Replicas compare these first, since MPI would hang or mix up ones that differ. */
static struct Step {
    int64_t elements, dtype, reduction; /* a replica that has finished has -1 elements */
} step;

static int64_t environment_number(const char *name, int64_t alone)
{
    const char *text = getenv(name);

    return text ? strtoll(text, NULL, 10) : alone;
}

static int64_t replica_count(void)
{
    return environment_number("OMPI_COMM_WORLD_SIZE", 1);
}

/* MPI's own operations know neither 16-bit floats nor NaN. */
static Scalar combine_pair(DType dtype, Scalar a, Scalar b)
{
    if (step.reduction == SUM)
        return dtype_is_float(dtype) ? (Scalar){.f = a.f + b.f} : (Scalar){.i = (int64_t)((uint64_t)a.i + b.i)};
    if (!dtype_is_float(dtype))
        return (a.i > b.i) == (step.reduction == MAX) ? a : b;
    return isnan(a.f) || (step.reduction == MAX ? a.f > b.f : a.f < b.f) ? a : b;
}

static void combine(void *in, void *inout, int *count, MpiHandle *type) // NOLINT(readability-non-const-parameter)
{
    DType dtype = step.dtype;

    (void)type;
    if (dtype == DT_F32 && step.reduction == SUM) { /* gradients */
        for (int i = 0; i < *count; i++)
            ((float *)inout)[i] += ((const float *)in)[i];
        return;
    }
    for (int i = 0; i < *count; i++)
        scalar_store(dtype, inout, i, combine_pair(dtype, scalar_load(dtype, in, i), scalar_load(dtype, inout, i)));
}

static void begin_step(const RtSite *site, struct Step next)
{
    int64_t kind = next.dtype * (MIN + 1) + next.reduction;
    int64_t mine[] = {next.elements, -next.elements, kind, -kind}, most[4];

    step = next;
    mpi.all_reduce(mine, most, 4, mpi.words[sizeof *mine], mpi.max, mpi.world);
    int64_t longest = most[0], shortest = -most[1];
    if (shortest < 0 && longest >= 0)
        rt_fail(site, "one replica has finished, while another is in all_reduce");
    if (shortest != longest)
        rt_fail(site, "all_reduce has %lld elements in one replica, and %lld in another", (long long)shortest,
                (long long)longest);
    if (most[2] != -most[3])
        rt_fail(site, "all_reduce has another type or op in another replica");
}

static void finish(void)
{
    begin_step(NULL, (struct Step){.elements = -1});
    mpi.finalize();
}

static void *find(const RtSite *site, const char *name)
{
    void *address = mpi.library ? dlsym(mpi.library, name) : NULL;

    if (!address)
        rt_fail(site, "cannot load Open MPI: %s", dlerror());
    return address;
}

static void start(const RtSite *site)
{
    mpi.library = dlopen(LIBRARY, RTLD_NOW | RTLD_GLOBAL);

    int (*init)(int *argc, char ***argv) = find(site, "MPI_Init");
    int (*create_op)(MpiCombiner *, int commutes, MpiHandle *op) = find(site, "MPI_Op_create");

    mpi.all_reduce = find(site, "MPI_Allreduce");
    mpi.finalize = find(site, "MPI_Finalize");
    mpi.world = find(site, "ompi_mpi_comm_world");
    mpi.max = find(site, "ompi_mpi_op_max");
    mpi.words[1] = find(site, "ompi_mpi_int8_t");
    mpi.words[2] = find(site, "ompi_mpi_int16_t");
    mpi.words[4] = find(site, "ompi_mpi_int32_t");
    mpi.words[8] = find(site, "ompi_mpi_int64_t");
    init(NULL, NULL); /* MPI's own errors end every replica */
    create_op(combine, true, &mpi.combine);
    rt_at_success(finish);
}

RT_SERVICE(rt_replica_id)
{
    *(int64_t *)result->data = environment_number("OMPI_COMM_WORLD_RANK", 0);
}

RT_SERVICE(rt_replica_count)
{
    *(int64_t *)result->data = replica_count();
}

RT_SERVICE(rt_all_reduce)
{
    const RtValue *input = &operands[0];
    int64_t elements = rt_element_count(input->rank, input->sizes), bytes = dtype_bytes(input->dtype);
    bool alone = replica_count() <= 1;

    if (!alone && !mpi.combine)
        start(site);
    if (!alone)
        begin_step(site, (struct Step){elements, input->dtype, rt_integer(&operands[1])});

    memcpy(result->sizes, input->sizes, input->rank * sizeof *input->sizes);
    char *output = rt_result_elements(site, result);
    for (int64_t first = 0; first < elements; first += MOST_AT_ONCE) {
        int length = elements - first < MOST_AT_ONCE ? (int)(elements - first) : MOST_AT_ONCE;
        const char *from = (const char *)input->data + first * bytes;

        if (alone)
            memcpy(output + first * bytes, from, length * bytes);
        else
            mpi.all_reduce(from, output + first * bytes, length, mpi.words[bytes], mpi.combine, mpi.world);
    }
}
