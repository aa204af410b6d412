/* ode.tl, differentiated by hand. The tape holds the state at each of the four stages of each step. */
#include "bench.h"

enum { STEPS = 10000 };
static const double DT = 0.002;

typedef struct {
    double x0, x1, v0, v1;
} State;
typedef struct {
    double anchor, link, damping, bumper;
} Constants;

static inline State ahead(State y, double dt, State k)
{
    return (State){y.x0 + dt * k.x0, y.x1 + dt * k.x1, y.v0 + dt * k.v0, y.v1 + dt * k.v1};
}

static inline State scale(double s, State k)
{
    return (State){s * k.x0, s * k.x1, s * k.v0, s * k.v1};
}

static inline State slope(Constants c, State y)
{
    double pull = c.link * (y.x1 - y.x0);
    double force = pull - c.anchor * y.x0 - c.damping * y.v0;
    if (y.x0 < 0)
        force += c.bumper * y.x0 * y.x0;
    return (State){y.v0, y.v1, force, -pull - c.damping * y.v1};
}

/* Given dk, the adjoint of slope(c, y), adds to *dc and returns the adjoint of y. */
static inline State slope_back(Constants c, State y, State dk, Constants *dc)
{
    double dpull = dk.v0 - dk.v1, stiffness = c.anchor;
    dc->anchor -= dk.v0 * y.x0;
    dc->link += dpull * (y.x1 - y.x0);
    dc->damping -= dk.v0 * y.v0 + dk.v1 * y.v1;
    if (y.x0 < 0) {
        dc->bumper += dk.v0 * y.x0 * y.x0;
        stiffness -= 2 * c.bumper * y.x0;
    }
    double dlink = c.link * dpull;
    return (State){-dlink - stiffness * dk.v0, dlink, dk.x0 - c.damping * dk.v0, dk.x1 - c.damping * dk.v1};
}

static double swing(const double *p, double *g)
{
    static State tape[STEPS + 1][4];
    Constants c = {p[0], p[1], p[2], p[3]}, dc = {0};
    State y = {p[4], p[5], p[6], p[7]}, dy = {0};
    double total = 0;

    for (int t = 0; t < STEPS; t++) {
        State k1 = slope(c, tape[t][0] = y);
        State k2 = slope(c, tape[t][1] = ahead(y, DT / 2, k1));
        State k3 = slope(c, tape[t][2] = ahead(y, DT / 2, k2));
        State k4 = slope(c, tape[t][3] = ahead(y, DT, k3));
        y = ahead(y, DT / 6, ahead(ahead(ahead(k1, 2, k2), 2, k3), 1, k4));
        total += y.x1 * y.x1;
    }
    tape[STEPS][0] = y;
    for (int t = STEPS - 1; t >= 0; t--) {
        dy.x1 += 2 * DT * tape[t + 1][0].x1;
        State outer = scale(DT / 6, dy), inner = scale(DT / 3, dy);
        State d4 = slope_back(c, tape[t][3], outer, &dc);
        State d3 = slope_back(c, tape[t][2], ahead(inner, DT, d4), &dc);
        State d2 = slope_back(c, tape[t][1], ahead(inner, DT / 2, d3), &dc);
        State d1 = slope_back(c, tape[t][0], ahead(outer, DT / 2, d2), &dc);
        dy = ahead(ahead(ahead(ahead(dy, 1, d4), 1, d3), 1, d2), 1, d1);
    }
    g[0] = dc.anchor, g[1] = dc.link, g[2] = dc.damping, g[3] = dc.bumper;
    g[4] = dy.x0, g[5] = dy.x1, g[6] = dy.v0, g[7] = dy.v1;
    return DT * total;
}

int main(int argc, char **argv)
{
    double params[] = {4, 2.5, 0.3, 3, 1, 0.5, 0, -0.25};
    descend(swing, params, 8, 1e-6, argc, argv);
}
