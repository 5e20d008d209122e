/* pinfeed_patch, of backend.h. It follows elements.cl, with INPUT and OUTPUT alike. */

enum { FILL, NOISE, BLEND, PASTE };

typedef struct {
    ulong key;
    uint kind, row;
    uint x, y, width, height;
    float values[4];
} patch;

/* patches.c has the same struct. */
typedef struct {
    ulong row_stride, y_stride, x_stride, channel_stride;
    uint rows, channels;
    patch patches[16];
} patch_list;

INLINE float noise(ulong key, ulong number) {
    ulong bits = key + number * 0x9e3779b97f4a7c15UL;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9UL;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebUL;
    bits ^= bits >> 31;
    int steps = ((int)popcount(bits >> 16) - 24) * 65536 + (int)(bits & 0xffff);
    return (float)(steps - 32768) * 0x1.26950ep-18f;
}

/* A work-item has one value of one patch, and neighbours have neighbouring values. */
kernel void pinfeed_patch(global OUTPUT *values, patch_list list) {
    patch p = list.patches[get_global_id(1)];
    uint item = get_global_id(0), pixels = p.width * p.height;
    if (item >= pixels * list.channels)
        return;
    bool planar = list.x_stride == 1;
    uint channel = planar ? item / pixels : item % list.channels;
    uint pixel = planar ? item % pixels : item / list.channels;
    values += (p.y + pixel / p.width) * list.y_stride + (p.x + pixel % p.width) * list.x_stride +
              channel * list.channel_stride;
    if (p.kind < BLEND) {
        values[p.row * list.row_stride] = encode(
            p.kind == NOISE ? noise(p.key, channel * pixels + pixel) : p.values[min(channel, 3u)]);
        return;
    }
    OUTPUT before = values[(list.rows - 1) * list.row_stride];
    for (uint row = 0; row < list.rows; row++, values += list.row_stride) {
        OUTPUT own = *values;
        *values = p.kind == PASTE
                      ? before
                      : encode(decode(before) * p.values[1] + decode(own) * p.values[0]);
        before = own;
    }
}
