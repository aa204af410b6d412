/* editdist.tl, differentiated by hand: the same scalar loops, with libm's exp and log.
 * The tape holds each cell's three soft-minimum weights; the table and its adjoint need only two rows. */
#include "bench.h"

enum { N = 300 };
static const double GAP = 0.5;

static double distance(const double *p, double *g)
{
    static struct {
        double change, up, left;
    } tape[N][N];
    const double *a = p, *b = p + N;
    double rows[2][N + 1], adjoints[2][N + 1] = {0};

    for (int j = 0; j <= N; j++)
        rows[0][j] = GAP * j;
    for (int i = 0; i < N; i++) {
        double *above = rows[i % 2], *row = rows[(i + 1) % 2];
        double cell = row[0] = GAP * (i + 1);
        for (int j = 0; j < N; j++) {
            double x = above[j] + (a[i] - b[j]) * (a[i] - b[j]), y = above[j + 1] + GAP, z = cell + GAP;
            double low = x < y ? x : y;
            low = z < low ? z : low;
            double ex = exp(low - x), ey = exp(low - y), ez = exp(low - z);
            double sum = ex + ey + ez, share = 1 / sum;
            row[j + 1] = cell = low - log(sum);
            tape[i][j].change = ex * share, tape[i][j].up = ey * share, tape[i][j].left = ez * share;
        }
    }
    memset(g, 0, 2 * N * sizeof *g);
    adjoints[N % 2][N] = 1;
    for (int i = N - 1; i >= 0; i--) {
        double *above = adjoints[i % 2], *row = adjoints[(i + 1) % 2];
        double from_right = 0, from_corner = 0, da = 0;
        for (int j = N - 1; j >= 0; j--) {
            double d = row[j + 1] + from_right;
            above[j + 1] = from_corner + d * tape[i][j].up;
            from_right = d * tape[i][j].left;
            from_corner = d * tape[i][j].change;
            double dcost = 2 * (a[i] - b[j]) * from_corner;
            da += dcost;
            g[N + j] -= dcost;
        }
        g[i] = da;
    }
    return rows[N % 2][N];
}

int main(int argc, char **argv)
{
    double pair[2 * N];
    for (int i = 0; i < N; i++)
        pair[i] = noise64(i, 1), pair[N + i] = noise64(i, 2);
    descend(distance, pair, 2 * N, 1e-4, argc, argv);
}
