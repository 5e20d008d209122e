/* The bits of passes.h. */
#define ROW_WEIGHT_BITS 16
#define SIGNED_WEIGHT_BITS 14
#define MAX_NARROW_TAPS 32

enum { PICK, PICK_TRANSPOSED, BLEND_ACROSS, BLEND_DOWN, BLEND_DOWN_SIGNED };

typedef struct filter_rule {
    int x, y;
    uint stride;
} filter_rule;

int4 picked(const pass *p, int x, int y) {
    global const int *sources = (global const int *)p->parameters + 1;
    x = sources[x];
    y = sources[p->output.width + y];
    if (x < 0 || y < 0)
        return convert_int4(vload4(0, (global const uchar *)p->parameters));
    return p->phase == PICK ? pixel_at(p, x, y) : pixel_at(p, y, x);
}

int4 filtered(const pass *p, int x, int y) {
    global const filter_rule *rule = p->parameters;
    int across = p->phase == BLEND_ACROSS;
    int count = across ? p->output.width : p->output.height, at = across ? x : y;
    global const int *starts = (global const int *)(rule + 1);
    global const short *weights = (global const short *)(starts + 2 * count) + at * rule->stride;
    int taps = starts[count + at];
    x = rule->x + (across ? starts[at] : x);
    y = rule->y + (across ? y : starts[at]);

    /* The host sums a few unsigned rows in 16 bits, and this loses the same fractions. */
    bool is_signed = p->phase != BLEND_DOWN;
    int dropped = !is_signed && taps <= MAX_NARROW_TAPS ? 8 : 0;
    int fraction = is_signed ? SIGNED_WEIGHT_BITS : ROW_WEIGHT_BITS - dropped;
    int4 sum = 1 << (fraction - 1);
    for (int tap = 0; tap < taps; tap++, x += across, y += !across)
        sum += pixel_at(p, x, y) * (is_signed ? weights[tap] : weights[tap] & 0xffff) >> dropped;
    return saturated(sum >> fraction);
}

int4 sweep(const pass *p, int x, int y) {
    return p->phase <= PICK_TRANSPOSED ? picked(p, x, y) : filtered(p, x, y);
}
