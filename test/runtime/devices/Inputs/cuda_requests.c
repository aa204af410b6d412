/* Makes requests of the CUDA device, and holds the stand-in driver's results against what their order implies. */
#include "runtime/devices/cuda.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 64, KERNELS = 3 };

#define KERNEL(n)                                                                                                      \
    "// kernel_" #n ", in groups of 64 threads\n.entry kernel_" #n "(\t.param .u64 \t.param .u64 \t.param .u32) mix"

static const char *const codes[KERNELS] = {KERNEL(0), KERNEL(1), KERNEL(2)};
static const RtSite site = {"here.tl", 3, 5};
static RtDevice *device;

/* A number on the device, and what it should be. */
typedef struct {
    RtBuffer *buffer;
    uint32_t expected;
} State;

static State new_state(uint32_t first)
{
    State state = {device->allocate(device, &site, sizeof first), first};
    device->send(device, state.buffer, &first, sizeof first);
    return state;
}

static void mix(State *state, int kernel, uint32_t word, uint32_t groups)
{
    RtLaunch launch = {.code = codes[kernel],
                       .code_bytes = strlen(codes[kernel]) + 1,
                       .words = &word,
                       .word_count = 1,
                       .buffers = &state->buffer,
                       .buffer_count = 1,
                       .groups = groups};
    device->launch(device, &site, &launch);
    if (groups)
        state->expected = (state->expected * 31) + word + (groups * THREADS);
}

static void check(const State *state)
{
    uint32_t found;
    device->receive(device, &found, state->buffer, sizeof found);
    device->wait(device, &site);
    if (found != state->expected)
        rt_fail(&site, "wrong number");
}

/* Twenty steps of six launches. One has an argument that always changes, and one a grid that changes once. */
static void steps(void)
{
    State state = new_state(1);
    for (uint32_t step = 0; step < 20; step++) {
        for (int i = 0; i < 6; i++)
            mix(&state, i % KERNELS, i == 2 ? step : 7, i == 4 && step >= 10 ? 2 : 1);
        check(&state);
    }
}

/* A loop that never waits, and whose buffers are freed in the order that they were made. */
static void loop(void)
{
    State state = new_state(1);
    for (int step = 0; step < 1000; step++) {
        State others[2] = {{device->allocate(device, &site, 4), 0}, {device->allocate(device, &site, 4), 0}};
        mix(&state, 0, 7, 1);
        for (int i = 0; i < 6; i++)
            mix(&others[i % 2], 1 + (i % 2), 7, 1);
        device->free(device, others[0].buffer);
        device->free(device, others[1].buffer);
    }
    check(&state);
}

/* Sequences of any kind, with sends into buffers that were freed while launches were waiting to use them. */
static void shuffle(void)
{
    State states[] = {new_state(1), new_state(2), new_state(3)};
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        for (int i = 0; i < 4 + (round % 3); i++) {
            seed = (seed * 6364136223846793005U) + 1;
            mix(&states[(seed >> 20) % 3], (int)((seed >> 30) % 2), (seed >> 40) % 2, (seed >> 50) % 8);
        }
        if (round % 5 == 0) {
            device->free(device, states[round % 3].buffer);
            states[round % 3] = new_state(round);
        } else {
            check(&states[round % 3]);
        }
    }
}

/* Three rounds of sends that take many blocks of pinned memory, each from memory that is overwritten at once. */
static void copies(void)
{
    enum { SENDS = 4, BYTES = (5 << 20) + 3 };
    static unsigned char bytes[BYTES];
    RtBuffer *buffers[SENDS];
    for (int round = 0; round < 3; round++) {
        for (int k = 0; k < SENDS; k++) {
            for (int i = 0; i < BYTES; i += 1001)
                bytes[i] = (i + k + round) % 251;
            buffers[k] = device->allocate(device, &site, BYTES);
            device->send(device, buffers[k], bytes, BYTES);
        }
        for (int k = 0; k < SENDS; k++) {
            device->receive(device, bytes, buffers[k], BYTES);
            device->wait(device, &site);
            device->free(device, buffers[k]);
            for (int i = 0; i < BYTES; i += 1001)
                if (bytes[i] != (i + k + round) % 251)
                    rt_fail(&site, "wrong byte");
        }
    }
}

/* In a memory of a million bytes. */
static void full(void)
{
    State state = new_state(1);
    mix(&state, 0, 7, 1);
    device->free(device, device->allocate(device, &site, 600000));
    device->allocate(device, &site, 700000);
    check(&state);
    fputs("the pool has made room\n", stderr);
    device->allocate(device, &site, 500000);
}

static void late_kernel(void)
{
    State state = new_state(1);
    device->free(device, device->allocate(device, &site, 600000));
    mix(&state, 0, 7, 1);
    check(&state);
}

static void run(void *name)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"steps", steps},   {"loop", loop}, {"shuffle", shuffle},
                 {"copies", copies}, {"full", full}, {"late", late_kernel}};
    device = rt_cuda_open(&site);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (strcmp(name, cases[i].name) == 0)
            cases[i].run();
}

int main(int argc, char **argv)
{
    char *error = rt_catch(run, argv[argc - 1]);
    if (error)
        fprintf(stderr, "%s\n", error);
    if (device)
        device->close(device);
    return error != NULL;
}
