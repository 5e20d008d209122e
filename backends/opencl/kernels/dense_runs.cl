/* Dense and ragged rows on a CPU. A work-item takes a run of the batch's output pixels, a line at a
 * time. `output` is a line's first pixel, and `plane` the distance between its planar channels. */
#if !COALESCED && !SPARSE

/* Each write_vectors() does what it can of a line, and returns the number of pixels done. */
#if PLANAR && FIXED_CHANNELS

/* Pixels are read once for each plane, from the cache: one stream of stores beats several. */
#define BLOCK 1024

INLINE void load_channels(global const INPUT *pixels, INPUT16 *channels) {
    INPUT16 a = load16(pixels), b = load16(pixels + 16);
#if FIXED_CHANNELS == 2
    channels[0] = (INPUT16)(a.even, b.even);
    channels[1] = (INPUT16)(a.odd, b.odd);
#elif FIXED_CHANNELS == 3
    INPUT16 c = load16(pixels + 32);
    channels[0] = (INPUT16)(a.s0369, a.scf, b.s258b, b.se, c.s147a, c.sd);
    channels[1] = (INPUT16)(a.s147a, a.sd, b.s0369, b.scf, c.s258b, c.se);
    channels[2] = (INPUT16)(a.s258b, a.se, b.s147a, b.sd, c.s0369, c.scf);
#else
    INPUT16 c = load16(pixels + 32), d = load16(pixels + 48);
    channels[0] = (INPUT16)(a.s048c, b.s048c, c.s048c, d.s048c);
    channels[1] = (INPUT16)(a.s159d, b.s159d, c.s159d, d.s159d);
    channels[2] = (INPUT16)(a.s26ae, b.s26ae, c.s26ae, d.s26ae);
    channels[3] = (INPUT16)(a.s37bf, b.s37bf, c.s37bf, d.s37bf);
#endif
}

#define WIDENS_RGB (NATIVE && FIXED_CHANNELS == 3 && FROM_UINT8 && !ONLY_MOVES)
#if WIDENS_RGB

typedef uchar bytes32 __attribute__((ext_vector_type(32)));

/* Eight pixels, four in each half, so that one shuffle within halves widens a channel. */
INLINE bytes32 load_eight(global const uchar *pixels) {
    return (bytes32)(load16(pixels), load16(pixels + 8));
}

#define LANE(at) at, 32, 32, 32
#define HALF(at) LANE(at), LANE(at + 3), LANE(at + 6), LANE(at + 9)
#define WIDEN(eight, c) as_int8(__builtin_shufflevector(eight, (bytes32)0, HALF(c), HALF(20 + c)))
#define CHANNEL(c) __builtin_convertvector((int16)(WIDEN(low, c), WIDEN(high, c)), float16)

/* Within the cache, one pass that feeds all three planes takes half the instructions. */
INLINE void write_rgb(global const uchar *input, global OUTPUT *output, size_t pixels, uint plane,
                      const settings *s, const arithmetic *a) {
    const float16 means[] = {SAME(a->mean, 0), SAME(a->mean, 1), SAME(a->mean, 2)};
    const float16 scales[] = {SAME(a->scale, 0), SAME(a->scale, 1), SAME(a->scale, 2)};
    for (size_t x = 0; x < pixels; x += 16) {
        bytes32 low = load_eight(input + 3 * x), high = load_eight(input + 3 * x + 24);
        const float16 stored[] = {CHANNEL(0), CHANNEL(1), CHANNEL(2)};
        fetch_ahead(input + 3 * (x + BLOCK));
        /* Past its end, each plane goes on in the next row. */
        size_t ahead = x + OUTPUT_LEAD / sizeof(OUTPUT);
        ahead += ahead < plane ? 0 : 2 * (size_t)plane;
#pragma unroll
        for (uint c = 0; c < 3; c++) {
            fetch_output(output + (size_t)c * plane, ahead * sizeof(OUTPUT));
            *(global unaligned_output *)(output + (size_t)c * plane + x) =
                finish16(rescale16(stored[source_channel(c)], a), means[c], scales[c]);
        }
    }
}

#endif

INLINE uint write_vectors(global const INPUT *input, global OUTPUT *output, uint pixels, uint plane,
                          const settings *s, const arithmetic *a) {
    size_t whole = pixels / 16 * 16;
#if WIDENS_RGB
    if (!s->streaming) {
        write_rgb(input, output, whole, plane, s, a);
        return whole;
    }
#endif
    for (size_t block = 0; block < whole; block += BLOCK) {
        size_t end = min(whole, block + BLOCK);
#pragma unroll
        for (uint channel = 0; channel < FIXED_CHANNELS; channel++) {
            float16 mean = SAME(a->mean, channel), scale = SAME(a->scale, channel);
            for (size_t x = block; x < end; x += 16) {
                INPUT16 stored[FIXED_CHANNELS];
                load_channels(input + x * FIXED_CHANNELS, stored);
                fetch_ahead(input + (x + BLOCK) * FIXED_CHANNELS);
                store16(transform16(stored[source_channel(channel)], mean, scale, a),
                        output + (size_t)channel * plane + x, s);
            }
        }
    }
    return whole;
}

#elif PLANAR

INLINE uint write_vectors(global const INPUT *input, global OUTPUT *output, uint pixels, uint plane,
                          const settings *s, const arithmetic *a) {
    size_t x = 0;
    for (; x + 16 <= pixels; x += 16) {
        for (uint channel = 0; channel < s->channels; channel++) {
            INPUT gathered[16];
            for (uint i = 0; i < 16; i++)
                gathered[i] = input[(x + i) * s->channels + source_channel(channel)];
            store16(transform16(vload16(0, gathered), SAME(a->mean, channel),
                                SAME(a->scale, channel), a),
                    output + (size_t)channel * plane + x, s);
        }
    }
    return x;
}

#elif SWAP_RB && FIXED_CHANNELS

INLINE void load_swapped(global const INPUT *pixels, INPUT16 *swapped) {
#if FIXED_CHANNELS == 3
    INPUT16 a = load16(pixels), b = load16(pixels + 16), c = load16(pixels + 32);
    swapped[0] = (INPUT16)(a.s2105, a.s4387, a.s6ba9, a.sed, a.sc, b.s1);
    swapped[1] = (INPUT16)(b.s0, a.sf, b.s4327, b.s65a9, b.s8dcb, c.s0, b.sf);
    swapped[2] = (INPUT16)(b.se, c.s3216, c.s5498, c.s7cba, c.sfe, c.sd);
#else
    for (uint i = 0; i < 4; i++)
        swapped[i] = load16(pixels + 16 * i).s21036547a98bedcf;
#endif
}

INLINE uint write_vectors(global const INPUT *input, global OUTPUT *output, uint pixels, uint plane,
                          const settings *s, const arithmetic *a) {
    size_t x = 0;
    for (; x + 16 <= pixels; x += 16) {
        INPUT16 swapped[FIXED_CHANNELS];
        load_swapped(input + x * FIXED_CHANNELS, swapped);
#pragma unroll
        for (uint i = 0; i < FIXED_CHANNELS; i++)
            store16(transform16(swapped[i], EACH(a->mean, 16 * i), EACH(a->scale, 16 * i), a),
                    output + x * FIXED_CHANNELS + 16 * i, s);
    }
    return x;
}

#elif SWAP_RB

INLINE uint write_vectors(global const INPUT *input, global OUTPUT *output, uint pixels, uint plane,
                          const settings *s, const arithmetic *a) {
    return 0;
}

#else

/* Elements stay in order, so the line is one array, against which the coefficients repeat. */
INLINE uint write_vectors(global const INPUT *input, global OUTPUT *output, uint pixels, uint plane,
                          const settings *s, const arithmetic *a) {
    uint left = pixels * CHANNELS(s);
    while (left > 0) {
        uint count = NORMALIZE ? min(left, s->period) : left;
        size_t i = 0;
        for (; i + 16 <= count; i += 16)
            store16(transform16(load16(input + i), EACH(a->mean, i), EACH(a->scale, i), a),
                    output + i, s);
        for (; i < count; i++)
            output[i] = transform(input[i], i, a);
        input += count;
        output += count;
        left -= count;
    }
    return pixels;
}

#endif

INLINE void write_pixels(global const INPUT *input, global OUTPUT *output, uint pixels, uint plane,
                         const settings *s, const arithmetic *a) {
    for (size_t x = write_vectors(input, output, pixels, plane, s, a); x < pixels; x++)
        for (uint channel = 0; channel < CHANNELS(s); channel++)
            output[PLANAR ? (size_t)channel * plane + x : x * CHANNELS(s) + channel] =
                transform(input[x * CHANNELS(s) + source_channel(channel)], channel, a);
}

INLINE void write_padding(global OUTPUT *output, uint pixels, uint plane, const settings *s) {
    OUTPUT value = padding(s);
    uint count = PLANAR ? pixels : pixels * CHANNELS(s);
    for (uint channel = 0; channel < (PLANAR ? CHANNELS(s) : 1); channel++, output += plane) {
        /* From the end, which is the aligned side. */
        size_t left = count;
        for (; left >= 16; left -= 16)
            store16((OUTPUT16)value, output + left - 16, s);
        for (size_t i = 0; i < left; i++)
            output[i] = value;
    }
}

/* Pixels `first` to `end` of an output row. plan.c refuses empty rows, so no divisor is zero. */
INLINE void write_part(const stored_row *row, global OUTPUT *output, uint first, uint end,
                       const settings *s, const arithmetic *a) {
    uint plane = s->output_height * s->output_width;
    uint step = PLANAR ? 1 : CHANNELS(s);
    uint y = first / s->output_width;
    for (uint x = first - y * s->output_width; first < end; x = 0, y++) {
        uint count = min(s->output_width - x, end - first);
        uint real = y < row->height && x < row->width ? min(count, row->width - x) : 0;
        if (real > 0)
            write_pixels(row->elements + (y * row->width + x) * CHANNELS(s), output + first * step,
                         real, plane, s, a);
        if (real < count)
            write_padding(output + (first + real) * step, count - real, plane, s);
        first += count;
    }
}

KERNEL(global const uchar *input, global OUTPUT *output, global const float *coefficients,
       settings given) {
    const settings s = given;
    arithmetic a = start_arithmetic(coefficients, &s);
    uint pixels = s.output_height * s.output_width;
    ulong2 run = own_run((ulong)s.rows * pixels, TOTAL ? pixels : CHANNELS(&s) > 256 ? 1 : 64);
    for (ulong index = run.x / pixels; run.x < run.y; index++) {
        stored_row row = find_row(input, &s, index);
#if TOTAL
        a.factor = row_factor(&row, &s);
#endif
        ulong start = index * pixels;
        ulong end = min(run.y, start + pixels);
        write_part(&row, output + start * CHANNELS(&s), run.x - start, end - start, &s, &a);
        run.x = end;
    }
    finish_stores();
}

#endif
