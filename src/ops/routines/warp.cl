#define WARP_BITS 32
#define PHASE_BITS 8
#define WARP_WEIGHT_BITS 10

enum { WARP_NEAREST, WARP_BILINEAR, WARP_BICUBIC };
enum { HARD_EDGES, SOFT_EDGES, DARK_EDGES };

/* A pf_warp whose fill is a pixel. */
typedef struct warp_rule {
    long xx, xy, x0;
    long yx, yy, y0;
    int filter, edges;
    uchar fill[4];
} warp_rule;

/* Gives the first of the four pixels around a coordinate, and their weights. */
int warp_taps(long coordinate, int filter, int *weights) {
    long one = 1L << WARP_BITS;
    long steps = (coordinate - one / 2 + (one >> PHASE_BITS) / 2) >> (WARP_BITS - PHASE_BITS);
    int t = steps & ((1 << PHASE_BITS) - 1), rest = (1 << PHASE_BITS) - t;
    int shift = 3 * PHASE_BITS - WARP_WEIGHT_BITS;
    int before = filter == WARP_BICUBIC ? t * rest * rest >> shift : 0;
    int after = filter == WARP_BICUBIC ? t * t * rest >> shift : 0;
    weights[0] = -before;
    weights[2] = (t << (WARP_WEIGHT_BITS - PHASE_BITS)) + after;
    weights[1] = (1 << WARP_WEIGHT_BITS) - weights[2] + before + after;
    weights[3] = -after;
    return (steps >> PHASE_BITS) - 1;
}

int4 warp(const pass *p, int x, int y) {
    global const warp_rule *rule = p->parameters;
    long from_x = rule->x0 + x * rule->xx + y * rule->xy;
    long from_y = rule->y0 + x * rule->yx + y * rule->yy;
    long column = from_x >> WARP_BITS, row = from_y >> WARP_BITS;
    int4 fill = convert_int4(vload4(0, rule->fill));
    int width = p->input.width, height = p->input.height;
    bool is_hard = rule->edges == HARD_EDGES;
    int reach = is_hard || rule->filter == WARP_NEAREST ? 0 : 2;
    if (column < -reach || row < -reach || column >= width + reach || row >= height + reach)
        return fill;
    if (rule->filter == WARP_NEAREST)
        return pixel_at(p, column, row);

    int across[4], down[4];
    int left = warp_taps(from_x, rule->filter, across), top = warp_taps(from_y, rule->filter, down);
    long share = 1 << 2 * WARP_WEIGHT_BITS;
    for (int tap = 0; rule->edges == DARK_EDGES && tap < 16; tap++)
        share -= is_inside(p, left + tap % 4, top + tap / 4) ? 0 : across[tap % 4] * down[tap / 4];
    int4 sum = is_hard ? 0 : 1 << (2 * WARP_WEIGHT_BITS - 1);
    for (int tap = 0; tap < 16; tap++) {
        int at_x = left + tap % 4, at_y = top + tap / 4, weight = across[tap % 4] * down[tap / 4];
        if (!is_hard && !is_inside(p, at_x, at_y))
            sum += fill * weight;
        else if (weight)
            sum += pixel_at(p, clamp(at_x, 0, width - 1), clamp(at_y, 0, height - 1)) *
                   (int)(weight * share >> 2 * WARP_WEIGHT_BITS);
    }
    return saturated(sum >> 2 * WARP_WEIGHT_BITS);
}
