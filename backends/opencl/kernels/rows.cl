/* Finding a row in the input, and adding it up. */

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void pinfeed_transform
#define CHANNELS(s) (FIXED_CHANNELS ? FIXED_CHANNELS : (s)->channels)

/* pinfeed_row_extent */
typedef struct {
    ulong offset;
    uint height, width;
} row_extent;

typedef struct {
    global const INPUT *elements; /* a sparse row's columns follow them */
    uint height, width;
    uint count;
} stored_row;

INLINE stored_row find_row(global const uchar *input, const settings *s, ulong index) {
    stored_row row;
    input += s->input_offset;
#if SPARSE || RAGGED
    global const row_extent *extent = (global const row_extent *)input + index;
    row.height = extent->height;
    row.width = extent->width;
    row.count = SPARSE ? row.width : row.height * row.width * CHANNELS(s);
    row.elements = (global const INPUT *)(input + extent->offset);
#else
    row.height = s->height;
    row.width = s->width;
    row.count = row.height * row.width * CHANNELS(s);
    row.elements = (global const INPUT *)input + index * row.count;
#endif
    return row;
}

INLINE arithmetic start_arithmetic(global const float *coefficients, const settings *s) {
    arithmetic a = {coefficients, coefficients + s->period, 1.0f};
    return a;
}

/* A sum is a float and the rounding errors that it has left out, so that long rows stay accurate
 * without float64. */
INLINE float2 add(float2 sum, float value) {
    float rounded = sum.x + value;
    float taken = rounded - sum.x;
    return (float2)(rounded, sum.y + ((sum.x - (rounded - taken)) + (value - taken)));
}

INLINE float2 merge(float2 sum, float2 other) {
    return add(sum, other.x) + (float2)(0.0f, other.y);
}

INLINE float factor_for(float2 sum, const settings *s) {
    float total = isfinite(sum.x) ? sum.x + sum.y : sum.x;
    return total == 0.0f ? 1.0f : s->total / total;
}
