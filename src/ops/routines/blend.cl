#define FACTOR_BITS MEAN_BITS

enum { BLACK, MEAN_GREY, OWN_GREY, SMOOTHED };

typedef struct blend_rule {
    int target, factor;
} blend_rule;

int4 smoothed(const pass *p, int x, int y, int4 pixel) {
    if (!is_inside(p, x - 1, y - 1) || !is_inside(p, x + 1, y + 1))
        return pixel;
    int4 sum = 4 * pixel + 6;
    for (int row = y - 1; row <= y + 1; row++)
        sum += pixel_at(p, x - 1, row) + pixel_at(p, x, row) + pixel_at(p, x + 1, row);
    return sum / 13;
}

int4 blend(const pass *p, int x, int y) {
    global const blend_rule *how = p->parameters;
    int4 pixel = pixel_at(p, x, y);
    if (how->target == OWN_GREY || how->target == SMOOTHED) {
        int4 other = how->target == OWN_GREY ? (int4)grey_of(p, pixel) : smoothed(p, x, y, pixel);
        return saturated(other + ((pixel - other) * how->factor >> FACTOR_BITS));
    }
    long mean = how->target == MEAN_GREY ? p->summary->mean_grey : 0;
    int offset = mean * ((1 << FACTOR_BITS) - how->factor) >> FACTOR_BITS;
    return saturated((pixel * how->factor + offset) >> FACTOR_BITS);
}
