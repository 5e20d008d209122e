/* The variant for GPUs: neighbouring work-items touch neighbouring memory. The grid's first axis
 * runs along a row and its second over the rows. With TOTAL or SPARSE, one work-group has a row. */
#if COALESCED

/* The order of the additions is fixed, so the result repeats. */
INLINE float row_factor(const stored_row *row, const settings *s, local float2 *sums) {
    uint lane = get_local_id(0);
    float2 sum = 0.0f;
    for (uint i = lane; i < row->count; i += GROUP_SIZE)
        sum = add(sum, decode(row->elements[i]));
    sums[lane] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint distance = GROUP_SIZE / 2; distance > 0; distance /= 2) {
        if (lane < distance)
            sums[lane] = merge(sums[lane], sums[lane + distance]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    sum = sums[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    return factor_for(sum, s);
}

#if SPARSE

INLINE void write_row(const stored_row *row, global OUTPUT *output, const settings *s,
                      const arithmetic *a) {
    global const uint *columns = row->elements + row->count;
    for (uint column = get_local_id(0); column < s->channels; column += GROUP_SIZE)
        output[column] = finish(0.0f, column, a);
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (uint i = get_local_id(0); i < row->count; i += GROUP_SIZE)
        output[columns[i]] = transform(row->elements[i], columns[i], a);
}

#else

INLINE OUTPUT element_at(const stored_row *row, uint pixel, uint channel, const settings *s,
                         const arithmetic *a) {
    uint y = pixel / s->output_width;
    uint x = pixel - y * s->output_width;
    if (y >= row->height || x >= row->width)
        return padding(s);
    uint at = (y * row->width + x) * CHANNELS(s) + source_channel(channel);
    return transform(row->elements[at], channel, a);
}

/* plan.c refuses empty rows, so no divisor is zero. */
INLINE void write_row(const stored_row *row, global OUTPUT *output, const settings *s,
                      const arithmetic *a) {
    uint pixels = s->output_height * s->output_width;
#if PLANAR && FIXED_CHANNELS
    for (uint pixel = get_global_id(0); pixel < pixels; pixel += get_global_size(0))
        for (uint channel = 0; channel < FIXED_CHANNELS; channel++)
            output[channel * pixels + pixel] = element_at(row, pixel, channel, s, a);
#else
    uint inner = PLANAR ? pixels : CHANNELS(s);
    for (uint i = get_global_id(0); i < pixels * CHANNELS(s); i += get_global_size(0)) {
        uint major = i / inner;
        uint minor = i - major * inner;
        output[i] = element_at(row, PLANAR ? minor : major, PLANAR ? major : minor, s, a);
    }
#endif
}

#endif

KERNEL(global const uchar *input, global OUTPUT *output, global const float *coefficients,
       settings given) {
#if TOTAL
    local float2 sums[GROUP_SIZE];
#endif
    const settings s = given;
    arithmetic a = start_arithmetic(coefficients, &s);
    uint row_elements = s.output_height * s.output_width * CHANNELS(&s);
    for (ulong index = get_group_id(1); index < s.rows; index += get_num_groups(1)) {
        stored_row row = find_row(input, &s, index);
#if TOTAL
        a.factor = row_factor(&row, &s, sums);
#endif
        write_row(&row, output + index * row_elements, &s, &a);
    }
}

#endif
