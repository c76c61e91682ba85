/* The baseline: CPR as a plain scalar loop, one run at a time. Build it with -O3. */
#include <stdint.h>
#include <stdlib.h>

enum { CHANCE = -1, END = -2, DEEPEST = 256, MOST_PLAYERS = 8, SCANNED = 16 };

typedef struct {
    int32_t player, infoset, choice, child, width;
} Node;

typedef struct {
    const Node *nodes;
    const double *odds, *payoffs;
    int64_t players, infosets;
} Game;

/* xoshiro256+ */
static inline double uniform(uint64_t *s) {
    uint64_t bits = s[0] + s[3], t = s[1] << 17;
    s[2] ^= s[0], s[3] ^= s[1], s[1] ^= s[2], s[0] ^= s[3], s[2] ^= t;
    s[3] = s[3] << 45 | s[3] >> 19;
    return (int64_t)(bits >> 11) * 0x1p-53;
}

static inline int scan(const double *weights, int count, double mark) {
    int chosen = 0;
    while (chosen < count - 1 && (mark -= weights[chosen]) >= 0) chosen++;
    return chosen;
}

/* `totals` has the running total of each information set. */
void a_cpr(const Game *game, double *weights, double *totals, int64_t episodes, const uint64_t *seed) {
    uint64_t state[4] = {seed[0], seed[1], seed[2], seed[3]};
    const Node *nodes = game->nodes, *path[DEEPEST];
    int choices[DEEPEST];
    while (episodes--) {
        int at = 0, moves = 0;
        while (nodes[at].player != END) {
            const Node *node = nodes + at;
            if (node->player == CHANCE) {
                at = node->child + scan(game->odds + node->child, node->width, uniform(state));
                continue;
            }
            int chosen = scan(weights + node->choice, node->width, uniform(state) * totals[node->infoset]);
            path[moves] = node, choices[moves++] = node->choice + chosen;
            at = node->child + chosen;
        }
        const double *payoffs = game->payoffs + at * game->players;
        for (int move = 0; move < moves; move++) {
            double payoff = payoffs[path[move]->player];
            weights[choices[move]] += payoff;
            totals[path[move]->infoset] += payoff;
        }
    }
}

/* Player p has the strategies start[p] up to start[p + 1], and `actions` is strategies x information sets.
   A player with many strategies draws from a Fenwick tree. */
void s_cpr(const Game *game, double *weights, const int64_t *start, const uint8_t *actions, int64_t episodes,
           const uint64_t *seed) {
    uint64_t state[4] = {seed[0], seed[1], seed[2], seed[3]};
    const Node *nodes = game->nodes;
    int players = game->players, chosen[MOST_PLAYERS];
    double totals[MOST_PLAYERS] = {0}, *sums = calloc(start[players] + 1, sizeof(double));
    for (int p = 0; p < players; p++)
        for (int s = 0, count = start[p + 1] - start[p]; s < count; s++) {
            totals[p] += weights[start[p] + s];
            for (int i = s + 1; i <= count; i += i & -i) sums[start[p] + i] += weights[start[p] + s];
        }
    while (episodes--) {
        for (int p = 0; p < players; p++) {
            int count = start[p + 1] - start[p], s = 0;
            double mark = uniform(state) * totals[p];
            if (count <= SCANNED) s = scan(weights + start[p], count, mark);
            else
                for (int bit = 1 << (31 - __builtin_clz(count)); bit; bit >>= 1)
                    if (s + bit < count && sums[start[p] + s + bit] <= mark) s += bit, mark -= sums[start[p] + s];
            chosen[p] = s;
        }
        int at = 0;
        while (nodes[at].player != END) {
            const Node *node = nodes + at;
            at = node->child + (node->player == CHANCE
                ? scan(game->odds + node->child, node->width, uniform(state))
                : actions[(start[node->player] + chosen[node->player]) * game->infosets + node->infoset]);
        }
        for (int p = 0; p < players; p++) {
            int count = start[p + 1] - start[p];
            double payoff = game->payoffs[at * players + p];
            weights[start[p] + chosen[p]] += payoff;
            totals[p] += payoff;
            if (count > SCANNED)
                for (int i = chosen[p] + 1; i <= count; i += i & -i) sums[start[p] + i] += payoff;
        }
    }
    free(sums);
}
