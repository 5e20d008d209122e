/* Element types, and the steps of a plan that work on one value.
 *
 * The files in this folder are joined into one program, which build options specialise:
 *   COALESCED, GROUP_SIZE        the variant for GPUs, or else the one for CPUs
 *   SPARSE, RAGGED               the kind of field
 *   INPUT, OUTPUT                the integer types that hold an element's bits
 *   INPUT_FORMAT, OUTPUT_FORMAT  what those bits mean
 *   ONLY_MOVES                   elements keep their bits, or are integers that widen
 *   FIXED_CHANNELS               the channel count, or 0 to take it from the settings
 *   SWAP_RB, TOTAL, LOG1P, NORMALIZE, PLANAR  the steps that are on */
#pragma OPENCL FP_CONTRACT OFF

#define INTEGER 1
#define BOOLEAN 2
#define FLOAT16 3
#define BFLOAT16 4
#define FLOAT32 5
#define FLOAT64 6

#if INPUT_FORMAT == FLOAT64 && !ONLY_MOVES
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define INLINE static inline __attribute__((always_inline))

/* plan.c has the same struct. */
typedef struct {
    ulong input_offset;
    ulong pad_bits;
    uint rows;
    uint height, width, channels;
    uint output_height, output_width;
    uint period; /* of the means and of the scales: a multiple of the channels */
    uint streaming;
    float total;
    float pad_value;
} settings;

/* What the steps need to know within one row. */
typedef struct {
    global const float *mean;
    global const float *scale;
    float factor; /* brings the row to its total */
} arithmetic;

INLINE float decode(INPUT bits) {
#if INPUT_FORMAT == BOOLEAN
    return bits ? 1.0f : 0.0f;
#elif INPUT_FORMAT == FLOAT16
    return vload_half(0, (const half *)&bits);
#elif INPUT_FORMAT == BFLOAT16
    return as_float((uint)bits << 16);
#elif INPUT_FORMAT == FLOAT32
    return as_float(bits);
#elif INPUT_FORMAT == FLOAT64 && !ONLY_MOVES
    return (float)as_double(bits);
#else
    return (float)bits;
#endif
}

INLINE OUTPUT encode(float value) {
#if OUTPUT_FORMAT == FLOAT16
    ushort bits;
    vstore_half_rte(value, 0, (half *)&bits);
    return bits;
#elif OUTPUT_FORMAT == BFLOAT16
    uint bits = as_uint(value);
    return (value != value ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#else
    return as_uint(value);
#endif
}

INLINE OUTPUT padding(const settings *s) {
#if OUTPUT_FORMAT == FLOAT16 || OUTPUT_FORMAT == BFLOAT16 || OUTPUT_FORMAT == FLOAT32
    return encode(s->pad_value);
#else
    return (OUTPUT)s->pad_bits;
#endif
}

/* The steps that keep a zero, so that sparse rows need them only for stored values. */
INLINE float rescale(float value, const arithmetic *a) {
#if TOTAL
    value *= a->factor;
#endif
#if LOG1P
    value = log1p(value);
#endif
    return value;
}

INLINE OUTPUT finish(float value, uint channel, const arithmetic *a) {
#if NORMALIZE
    value = (value - a->mean[channel]) * a->scale[channel];
#endif
    return encode(value);
}

INLINE OUTPUT transform(INPUT bits, uint channel, const arithmetic *a) {
#if INPUT_FORMAT == BOOLEAN && OUTPUT_FORMAT == INTEGER
    return bits != 0;
#elif ONLY_MOVES
    return bits;
#else
    return finish(rescale(decode(bits), a), channel, a);
#endif
}

/* The stored channel that an output channel comes from. */
INLINE uint source_channel(uint channel) {
    return SWAP_RB && channel < 3 ? 2 - channel : channel;
}
