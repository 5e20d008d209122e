#include "container/chunked/pack.h"

#include "base/util.h"

#include <string.h>

/* The packed form is a 32-bit offset for each block, then the blocks. A block is its head, `bits`
 * vectors in which each lane holds every 16th value, and its outliers. */
enum { LANES = 16, LANE_BITS = 16, BLOCK = LANES * LANE_BITS, OUTLIER_BYTES = 3 };

typedef uint16_t lanes __attribute__((vector_size(2 * LANES)));

typedef union block {
    uint16_t values[BLOCK];
    uint64_t quads[BLOCK / 4];
    lanes vectors[LANE_BITS];
} block;

typedef struct block_head {
    uint16_t base; /* the value before the first if they rise, else the least */
    uint8_t bits;
    uint8_t outliers;
} block_head;

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) &&                            \
    !defined(__SANITIZE_THREAD__)
#define WITH_WIDE_VARIANT __attribute__((target_clones("avx2", "default"), flatten))
#else
#define WITH_WIDE_VARIANT
#endif

#define NARROW_INTEGERS(type)                                                                      \
    for (size_t i = 0; i < count; i++) {                                                           \
        type value = ((const type *)values)[first + i];                                            \
        out[i] = (uint16_t)value;                                                                  \
        lost |= (uint32_t)(value >> 16) | (uint32_t)((uint64_t)value >> 48);                       \
    }

/* Adding `shift` moves a small whole number into the low bits, with no cast that could overflow. */
#define NARROW_FLOATS(type, word, shift)                                                           \
    for (size_t i = 0; i < count; i++) {                                                           \
        union {                                                                                    \
            type number;                                                                           \
            word bits;                                                                             \
        } value = {((const type *)values)[first + i]}, moved = {value.number + (shift)},           \
          back = {(type)(int32_t)(moved.bits & 0xffff)};                                           \
        out[i] = (uint16_t)moved.bits;                                                             \
        lost |= back.bits != value.bits;                                                           \
    }

static bool narrow(const void *restrict values, pinfeed_dtype dtype, size_t first, size_t count,
                   uint16_t *restrict out) {
    uint32_t lost = 0;
    switch (dtype) {
    case PINFEED_INT16:
    case PINFEED_UINT16: memcpy(out, (const uint16_t *)values + first, 2 * count); break;
    case PINFEED_INT32:
    case PINFEED_UINT32: NARROW_INTEGERS(uint32_t) break;
    case PINFEED_INT64:
    case PINFEED_UINT64: NARROW_INTEGERS(uint64_t) break;
    case PINFEED_FLOAT32: NARROW_FLOATS(float, uint32_t, 0x1p23f) break;
    case PINFEED_FLOAT64: NARROW_FLOATS(double, uint64_t, 0x1p52) break;
    default: return false;
    }
    return !lost;
}

#define WIDEN(type)                                                                                \
    for (size_t i = 0; i < count; i++)                                                             \
        ((type *)out)[first + i] = values[i];

static void widen(const uint16_t *restrict values, size_t count, pinfeed_dtype dtype,
                  void *restrict out, size_t first) {
    switch (dtype) {
    case PINFEED_INT32:
    case PINFEED_UINT32: WIDEN(uint32_t) break;
    case PINFEED_INT64:
    case PINFEED_UINT64: WIDEN(uint64_t) break;
    case PINFEED_FLOAT32: WIDEN(float) break;
    case PINFEED_FLOAT64: WIDEN(double) break;
    default: WIDEN(uint16_t)
    }
}

static uint16_t make_small(const block *restrict in, bool rises, block *restrict out) {
    uint16_t base = in->values[0];
    if (rises) {
        base--;
        out->values[0] = 0;
        for (size_t i = 1; i < BLOCK; i++)
            out->values[i] = in->values[i] - in->values[i - 1] - 1;
        return base;
    }
    for (size_t i = 0; i < BLOCK; i++)
        base = PF_MIN(base, in->values[i]);
    for (size_t i = 0; i < BLOCK; i++)
        out->values[i] = in->values[i] - base;
    return base;
}

static uint16_t low_mask(unsigned bits) {
    return (uint16_t)((1u << bits) - 1);
}

static size_t body_bytes(const block *in, unsigned bits) {
    uint16_t outliers = 0, high = ~low_mask(bits);
    for (size_t i = 0; i < BLOCK; i++)
        outliers += (uint16_t)(in->values[i] & high) != 0;
    return bits * sizeof(lanes) + (size_t)outliers * OUTLIER_BYTES;
}

/* Climbs from the width of the block before. The result is never worse than 16 bits, so its
 * outliers can be counted in a byte. */
static unsigned choose_bits(const block *in, unsigned bits, size_t *bytes) {
    *bytes = body_bytes(in, bits);
    if (*bytes > sizeof *in) {
        bits = LANE_BITS;
        *bytes = sizeof *in;
    }
    size_t other;
    unsigned start = bits;
    for (; bits > 0 && (other = body_bytes(in, bits - 1)) < *bytes; bits--)
        *bytes = other;
    for (; bits >= start && bits < LANE_BITS && (other = body_bytes(in, bits + 1)) < *bytes; bits++)
        *bytes = other;
    return bits;
}

static void write_body(const block *in, unsigned bits, uint8_t *out) {
    uint16_t mask = low_mask(bits);
    lanes word = {0};
    for (unsigned i = 0, used = 0; bits && i < LANE_BITS; i++) {
        lanes low = in->vectors[i] & mask;
        word |= low << used;
        used += bits;
        if (used >= LANE_BITS) {
            memcpy(out, &word, sizeof word);
            out += sizeof word;
            used -= LANE_BITS;
            word = low >> (bits - used - 1) >> 1;
        }
    }
    uint64_t high = (uint16_t)~mask * (uint64_t)0x0001000100010001;
    for (size_t quad = 0; quad < BLOCK / 4; quad++)
        for (uint64_t left = in->quads[quad] & high; left;) {
            unsigned lane = (unsigned)__builtin_ctzll(left) / 16;
            left &= ~((uint64_t)0xffff << 16 * lane);
            out[0] = (uint8_t)(4 * quad + lane);
            memcpy(out + 1, &in->values[out[0]], 2);
            out += OUTLIER_BYTES;
        }
}

WITH_WIDE_VARIANT
static size_t pack_blocks(const void *values, size_t count, pinfeed_dtype dtype, bool rises,
                          uint8_t *packed, size_t capacity) {
    size_t used = pf_divide_up(count, BLOCK) * sizeof(uint32_t);
    unsigned bits = 4;
    for (size_t first = 0; first < count; first += BLOCK) {
        block plain, small;
        size_t length = PF_MIN(BLOCK, count - first), bytes;
        if (!narrow(values, dtype, first, length, plain.values))
            return 0;
        for (size_t i = length; i < BLOCK; i++)
            plain.values[i] = plain.values[i - 1] + rises;
        block_head head = {.base = make_small(&plain, rises, &small)};
        head.bits = bits = choose_bits(&small, bits, &bytes);
        head.outliers = (bytes - bits * sizeof(lanes)) / OUTLIER_BYTES;
        if (used + sizeof head + bytes > capacity)
            return 0;
        uint32_t offset = (uint32_t)used;
        memcpy(packed + first / BLOCK * sizeof offset, &offset, sizeof offset);
        memcpy(packed + used, &head, sizeof head);
        write_body(&small, bits, packed + used + sizeof head);
        used += sizeof head + bytes;
    }
    return used;
}

static inline void read_vectors(const uint8_t *in, unsigned bits, block *out) {
#pragma GCC unroll 16
    for (unsigned i = 0; i < LANE_BITS; i++) {
        size_t word = i * bits / LANE_BITS;
        unsigned shift = i * bits % LANE_BITS;
        lanes low = {0}, high;
        if (bits)
            memcpy(&low, in + word * sizeof low, sizeof low);
        low >>= shift;
        if (shift + bits > LANE_BITS) {
            memcpy(&high, in + (word + 1) * sizeof high, sizeof high);
            low |= high << (LANE_BITS - shift);
        }
        out->vectors[i] = low & low_mask(bits);
    }
}

/* Running sums, eight at a time. */
static void add_up(block *values, uint16_t base) {
    typedef uint16_t eight __attribute__((vector_size(16)));
    typedef uint64_t halves __attribute__((vector_size(16)));
    eight carry = (eight){0} + base;
    for (size_t i = 0; i < BLOCK; i += 8) {
        eight sums;
        memcpy(&sums, &values->values[i], sizeof sums);
        sums += 1;
        sums += (eight)((halves)sums << 16);
        sums += (eight)((halves)sums << 32);
        uint16_t half = sums[3];
        sums += ((eight){0} + half) & (eight)(halves){0, UINT64_MAX};
        uint16_t total = sums[7];
        sums += carry;
        carry += total;
        memcpy(&values->values[i], &sums, sizeof sums);
    }
}

static void read_block(const uint8_t *in, bool rises, block *out) {
    block_head head;
    memcpy(&head, in, sizeof head);
    in += sizeof head;
    /* The common widths get code with constant shifts. */
    switch (head.bits) {
    case 2: read_vectors(in, 2, out); break;
    case 3: read_vectors(in, 3, out); break;
    case 4: read_vectors(in, 4, out); break;
    case 5: read_vectors(in, 5, out); break;
    case 6: read_vectors(in, 6, out); break;
    case 7: read_vectors(in, 7, out); break;
    default: read_vectors(in, head.bits, out);
    }
    in += head.bits * sizeof(lanes);
    for (size_t i = 0; i < head.outliers; i++, in += OUTLIER_BYTES)
        memcpy(&out->values[in[0]], in + 1, 2);
    if (rises)
        add_up(out, head.base);
    else
        for (size_t i = 0; i < LANE_BITS; i++)
            out->vectors[i] += head.base;
}

WITH_WIDE_VARIANT
static void unpack_blocks(const uint8_t *packed, pinfeed_dtype dtype, bool rises, size_t first,
                          size_t count, void *out) {
    for (size_t done = 0; done < count;) {
        size_t at = first + done, length = PF_MIN(BLOCK - at % BLOCK, count - done);
        uint32_t offset;
        memcpy(&offset, packed + at / BLOCK * sizeof offset, sizeof offset);
        block values;
        read_block(packed + offset, rises, &values);
        widen(values.values + at % BLOCK, length, dtype, out, done);
        done += length;
    }
}

size_t pf_pack_values(const void *values, size_t count, pinfeed_dtype dtype, bool rises,
                      uint8_t *packed, size_t capacity) {
    return pack_blocks(values, count, dtype, rises, packed, capacity);
}

void pf_unpack_values(const uint8_t *packed, pinfeed_dtype dtype, bool rises, size_t first,
                      size_t count, void *out) {
    unpack_blocks(packed, dtype, rises, first, count, out);
}
