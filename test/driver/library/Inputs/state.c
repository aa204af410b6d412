/* Calls the library of state.tl as its argument says. */
#include "state.h"
#include "check.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROWS = 64, THREADS = 4, ROUNDS = 10, OUT_OF_RANGE = 5000 };

/* Every call sees a state that some number of whole, successful calls has left. */
static int64_t count_steps(void)
{
    float weight;
    int64_t steps;
    char *label;

    EXPECT(state_inspect(1, &weight, &steps, &label) == 0 && weight == steps && strtod(label, NULL) == steps);
    state_free(label);
    return steps;
}

static void *exercise(void *unused)
{
    int64_t rows[ROWS] = {[1] = 9}, steps;
    float results[ROWS];
    char *label;

    for (int round = 0; round < ROUNDS; round++) {
        rows[ROWS - 1] = OUT_OF_RANGE;
        EXPECT(state_look_up(ROWS, rows, results) == 1 && strstr(state_last_error(), "state.tl:10:"));
        rows[ROWS - 1] = 0;
        EXPECT(state_look_up(ROWS, rows, results) == 0 && results[1] > 2.99 && results[1] < 3.01);
        EXPECT(state_train(OUT_OF_RANGE, results) == 1 && strstr(state_last_error(), "index 5000"));
        EXPECT(state_train(0, results) == 0);
        count_steps();
        EXPECT(state_inspect(OUT_OF_RANGE, results, &steps, &label) == 1);
    }
    return unused;
}

static void use_threads(bool forks)
{
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, exercise, NULL);
    for (int i = 0; forks && i < THREADS; i++) {
        int status;
        pid_t child = fork();

        if (child == 0) {
            alarm(60);
            exercise(NULL);
            _exit(0);
        }
        EXPECT(waitpid(child, &status, 0) == child && status == 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    EXPECT(count_steps() == (int64_t)THREADS * ROUNDS);
}

static void look_for_leaks(void)
{
    enum { REPEATS = 10, POOL_SLACK = 256 << 10 }; /* one lost block in each round would be more */

    exercise(NULL);
    size_t before = mallinfo2().uordblks;
    for (int i = 0; i < REPEATS; i++)
        exercise(NULL);
    EXPECT(mallinfo2().uordblks < before + POOL_SLACK);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2);
    if (strcmp(argv[1], "leaks") == 0)
        look_for_leaks();
    else
        use_threads(strcmp(argv[1], "fork") == 0);
}
