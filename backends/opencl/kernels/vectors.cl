/* The steps of elements.cl on 16 values at once, for the variant for CPUs. There each work-item is
 * a work-group, and takes one long run of the batch. */
#if !COALESCED

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define INPUT16 JOIN(INPUT, 16)
#define OUTPUT16 JOIN(OUTPUT, 16)

/* Compilers that make native code can store around the cache. */
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define NATIVE 1
typedef INPUT16 __attribute__((aligned(1))) unaligned_input;
typedef OUTPUT16 __attribute__((aligned(1))) unaligned_output;
#else
#define NATIVE 0
#endif

INLINE INPUT16 load16(global const INPUT *from) {
#if NATIVE
    return *(global const unaligned_input *)from;
#else
    return vload16(0, from);
#endif
}

/* A store that misses holds up those behind it, so its line is asked for this many bytes before. */
#define OUTPUT_LEAD 2048

INLINE void fetch_output(global OUTPUT *address, size_t bytes_ahead) {
#if NATIVE
    __builtin_prefetch((const void *)((size_t)address + bytes_ahead), 1);
#endif
}

INLINE void store16(OUTPUT16 values, global OUTPUT *to, const settings *s) {
#if NATIVE
    if (s->streaming && (size_t)to % sizeof values == 0) {
        __builtin_nontemporal_store(values, (global OUTPUT16 *)to);
    } else {
        fetch_output(to, OUTPUT_LEAD);
        *(global unaligned_output *)to = values;
    }
#else
    vstore16(values, 0, to);
#endif
}

/* The address may be past the end of the buffer. */
INLINE void fetch_ahead(global const INPUT *address) {
#if NATIVE
    __builtin_prefetch((const void *)(size_t)address);
#endif
}

INLINE void finish_stores(void) {
#if NATIVE && defined(__x86_64__)
    __builtin_ia32_sfence();
#endif
}

INLINE float16 decode16(INPUT16 bits) {
#if INPUT_FORMAT == BOOLEAN
    return convert_float16(min(bits, (INPUT16)1));
#elif INPUT_FORMAT == FLOAT16
    return vload_half16(0, (const half *)&bits);
#elif INPUT_FORMAT == BFLOAT16
    return as_float16(convert_uint16(bits) << 16);
#elif INPUT_FORMAT == FLOAT32
    return as_float16(bits);
#elif INPUT_FORMAT == FLOAT64 && !ONLY_MOVES
    return convert_float16(as_double16(bits));
#elif NATIVE
    return __builtin_convertvector(bits, float16);
#else
    return convert_float16(bits);
#endif
}

INLINE float16 rescale16(float16 values, const arithmetic *a) {
#if TOTAL
    values *= a->factor;
#endif
#if LOG1P
    values = log1p(values);
#endif
    return values;
}

/* With NORMALIZE off, the coefficients are not even read. */
#define SAME(table, channel) (NORMALIZE ? (float16)((table)[channel]) : (float16)0.0f)
#define EACH(table, channel) (NORMALIZE ? vload16(0, (table) + (channel)) : (float16)0.0f)

INLINE OUTPUT16 finish16(float16 values, float16 mean, float16 scale) {
#if NORMALIZE
    values = (values - mean) * scale;
#endif
#if OUTPUT_FORMAT == FLOAT16
    ushort16 bits;
    vstore_half16_rte(values, 0, (half *)&bits);
    return bits;
#elif OUTPUT_FORMAT == BFLOAT16
    uint16 bits = as_uint16(values);
    return convert_ushort16(
        select(bits + 0x7fff + (bits >> 16 & 1), bits | 0x400000, values != values) >> 16);
#elif OUTPUT_FORMAT == FLOAT32
    return as_uint16(values);
#else
    return 0; /* other types are only moved */
#endif
}

INLINE OUTPUT16 transform16(INPUT16 bits, float16 mean, float16 scale, const arithmetic *a) {
#if INPUT_FORMAT == BOOLEAN && OUTPUT_FORMAT == INTEGER
    bits = min(bits, (INPUT16)1);
#endif
#if ONLY_MOVES && NATIVE
    return __builtin_convertvector(bits, OUTPUT16);
#elif ONLY_MOVES
    return JOIN(convert_, OUTPUT16)(bits);
#else
    return finish16(rescale16(decode16(bits), a), mean, scale);
#endif
}

/* As add(), in 16 lanes. */
INLINE float row_factor(const stored_row *row, const settings *s) {
    float16 sums = 0.0f, errors = 0.0f;
    uint i = 0;
    for (; i + 16 <= row->count; i += 16) {
        float16 values = decode16(load16(row->elements + i));
        float16 rounded = sums + values;
        float16 taken = rounded - sums;
        errors += (sums - (rounded - taken)) + (values - taken);
        sums = rounded;
    }
    float lanes[32];
    vstore16(sums, 0, lanes);
    vstore16(errors, 1, lanes);
    float2 sum = 0.0f;
    for (uint lane = 0; lane < 16; lane++)
        sum = merge(sum, (float2)(lanes[lane], lanes[16 + lane]));
    for (; i < row->count; i++)
        sum = add(sum, decode(row->elements[i]));
    return factor_for(sum, s);
}

/* This work-item's part of `count` things, cut at multiples of `unit`. */
INLINE ulong2 own_run(ulong count, ulong unit) {
    ulong step = get_global_size(0) * unit;
    ulong length = (count + step - 1) / step * unit;
    ulong first = min(count, get_global_id(0) * length);
    return (ulong2)(first, min(count, first + length));
}

#endif
