#define BELL_BITS 14
#define BLUR_KEPT_BITS 7

typedef struct bell {
    int radius;
    ushort weights[32];
} bell;

int mirrored(int at, int length) {
    while (length > 1 && (at < 0 || at >= length))
        at = at < 0 ? -at : 2 * (length - 1) - at;
    return length > 1 ? at : 0;
}

/* The first phase blurs down, and the second across. */
int4 gaussian_blur(const pass *p, int x, int y) {
    global const bell *shape = p->parameters;
    uint4 sum = 0;
    for (int tap = -shape->radius; tap <= shape->radius; tap++) {
        int4 pixel = p->phase ? pixel_at(p, mirrored(x + tap, p->input.width), y)
                              : pixel_at(p, x, mirrored(y + tap, p->input.height));
        sum += as_uint4(pixel) * (uint)shape->weights[abs(tap)];
    }
    if (!p->phase)
        return as_int4(sum >> (BELL_BITS - BLUR_KEPT_BITS));
    return as_int4((sum + (1u << (BELL_BITS + BLUR_KEPT_BITS - 1))) >>
                   (BELL_BITS + BLUR_KEPT_BITS));
}
