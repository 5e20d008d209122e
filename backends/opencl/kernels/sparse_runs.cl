/* CSR rows on a CPU. Values are scattered into a tile that stays in the first-level cache, so that
 * the output is written once and in order. */
#if !COALESCED && SPARSE

#define TILE 2048

/* The first stored value from `first` on whose column is not below `limit`. */
INLINE uint find_column(global const uint *columns, uint first, uint end, uint limit) {
    while (first < end) {
        uint middle = first + (end - first) / 2;
        if (columns[middle] < limit)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* Scatters the values from `next` on that fall in the tile, and returns the one after them. */
INLINE uint scatter(const stored_row *row, uint next, float *tile, uint start, uint count,
                    const arithmetic *a) {
    global const uint *columns = row->elements + row->count;
#if LOG1P
    /* A value must not depend on where tiles are cut, so every one goes through a vector. */
    uint end = find_column(columns, next, row->count, start + count);
    for (; next < end; next += 16) {
        float values[16];
        uint taken = min(16u, end - next);
        for (uint i = 0; i < 16; i++)
            values[i] = i < taken ? decode(row->elements[next + i]) : 0.0f;
        vstore16(rescale16(vload16(0, values), a), 0, values);
        for (uint i = 0; i < taken; i++)
            tile[columns[next + i] - start] = values[i];
    }
    return end;
#else
    size_t i = next;
    for (; i + 4 <= row->count && columns[i + 3] < start + count; i += 4)
#pragma unroll
        for (size_t j = i; j < i + 4; j++)
            tile[columns[j] - start] = rescale(decode(row->elements[j]), a);
    for (; i < row->count && columns[i] < start + count; i++)
        tile[columns[i] - start] = rescale(decode(row->elements[i]), a);
    return i;
#endif
}

/* Leaves the tile zero again. */
INLINE void write_tile(float16 *tile, global OUTPUT *output, uint start, uint count,
                       const settings *s, const arithmetic *a) {
    size_t i = 0;
    for (; i + 16 <= count; i += 16) {
        store16(finish16(tile[i / 16], EACH(a->mean, start + i), EACH(a->scale, start + i)),
                output + start + i, s);
        tile[i / 16] = 0.0f;
    }
    for (float *rest = (float *)tile; i < count; i++) {
        output[start + i] = finish(rest[i], start + i, a);
        rest[i] = 0.0f;
    }
}

KERNEL(global const uchar *input, global OUTPUT *output, global const float *coefficients,
       settings given) {
    const settings s = given;
    arithmetic a = start_arithmetic(coefficients, &s);
    float16 tile[TILE / 16];
    for (uint i = 0; i < TILE / 16; i++)
        tile[i] = 0.0f;
    ulong2 run = own_run(s.rows, 1);
    for (ulong index = run.x; index < run.y; index++) {
        stored_row row = find_row(input, &s, index);
#if TOTAL
        a.factor = row_factor(&row, &s);
#endif
        /* A short first tile aligns the others. */
        uint unaligned = -(index * s.channels) % 16;
        for (uint start = 0, next = 0, count; start < s.channels; start += count) {
            count = min(start < unaligned ? unaligned : TILE, s.channels - start);
            next = scatter(&row, next, (float *)tile, start, count, &a);
            write_tile(tile, output + index * s.channels, start, count, &s, &a);
        }
    }
    finish_stores();
}

#endif
