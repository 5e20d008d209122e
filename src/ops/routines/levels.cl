typedef struct levels_rule {
    int threshold, lift, flipped_bits, kept_bits;
} levels_rule;

int4 levels(const pass *p, int x, int y) {
    global const levels_rule *rule = p->parameters;
    int4 pixel = pixel_at(p, x, y);
    return select(pixel ^ rule->flipped_bits, pixel + rule->lift, pixel < rule->threshold) &
           rule->kept_bits;
}
