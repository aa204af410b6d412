/* Close spellings, by edit distance. */
#include "support/spelling.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_NAME = 64 };
enum { CASE_COST = 1, EDIT_COST = 3 };

static int smaller(int a, int b)
{
    return a < b ? a : b;
}

static int replacement_cost(char a, char b)
{
    if (a == b)
        return 0;
    return tolower((unsigned char)a) == tolower((unsigned char)b) ? CASE_COST : EDIT_COST;
}

/* The cheapest way from `a` to `b` by adding, dropping, replacing and swapping neighbouring characters. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int cost[LONGEST_NAME + 1][LONGEST_NAME + 1]; /* between the first i of `a` and the first j of `b` */
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (i + j) * EDIT_COST;
                continue;
            }
            int best = smaller(cost[i - 1][j], cost[i][j - 1]) + EDIT_COST;
            best = smaller(best, cost[i - 1][j - 1] + replacement_cost(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = smaller(best, cost[i - 2][j - 2] + EDIT_COST);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

void spelling_offer(Spelling *spelling, const char *candidate)
{
    int length = (int)strnlen(spelling->written, LONGEST_NAME + 1);
    int candidate_length = (int)strnlen(candidate, LONGEST_NAME + 1);
    if (length > LONGEST_NAME || candidate_length > LONGEST_NAME)
        return;

    /* About one edit in three characters. Names of one letter are close only if they differ in case. */
    int allowed = length == 1 ? CASE_COST : (length + 1) / 3 * EDIT_COST;
    int distance = edit_distance(spelling->written, length, candidate, candidate_length);
    if (distance > 0 && distance <= allowed && (!spelling->best || distance < spelling->distance)) {
        spelling->best = candidate;
        spelling->distance = distance;
    }
}
