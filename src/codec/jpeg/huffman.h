/* Reading a scan's symbols on the host. */
#ifndef PF_CODEC_JPEG_HUFFMAN_H
#define PF_CODEC_JPEG_HUFFMAN_H

#include "base/cpu.h"
#include "codec/jpeg/packet.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

enum {
    PF_JPEG_LOOKUP_BITS = 10,
    PF_JPEG_LOOKUP_SIZE = 1 << PF_JPEG_LOOKUP_BITS,
    PF_JPEG_LONGEST_LOOKED_UP = 18, /* so that three symbols fit in what one load gives */
    PF_JPEG_END_OF_BLOCK = 64,      /* an advance that leaves the block from anywhere */
    PF_JPEG_STALL = 128             /* the advance of a symbol that was not read */
};

/* A code and the value after it. */
typedef struct pf_jpeg_symbol {
    uint8_t length;  /* of both, in bits; 0 if it was not read */
    uint8_t advance; /* the zeros before the value, and one */
    int16_t bias;    /* added to those bits, it takes off the code and extends the sign */
} pf_jpeg_symbol;

/* One or two AC symbols, for a reader that needs only their values' sizes. */
typedef struct pf_jpeg_pair {
    _Alignas(8) uint8_t length; /* of both; 0 if the first was not read */
    uint8_t advance;
    uint8_t first_length, first_advance;
    uint8_t square_bits[2]; /* twice each value's size */
} pf_jpeg_pair;

/* For each code, the symbol that the next bits begin, if they show its code and its sign. After
 * those comes one that only stalls. It starts zeroed. */
typedef struct pf_jpeg_lookups {
    pf_jpeg_symbol symbols[PF_JPEG_CODES + 1][PF_JPEG_LOOKUP_SIZE];
    pf_jpeg_code codes[PF_JPEG_CODES];          /* that they were made from */
    pf_jpeg_pair pairs[2][PF_JPEG_LOOKUP_SIZE]; /* of luma and of chroma */
    bool has_pairs;
} pf_jpeg_lookups;

/* `table` is a file's: 16 counts, and then the symbols. False if that is no code. */
bool pf_jpeg_make_code(const uint8_t *table, bool is_ac, pf_jpeg_code *out);
/* Most files have the codes of the file before, which then cost nothing. */
void pf_jpeg_update_lookups(pf_jpeg_lookups *lookups, const pf_jpeg_coding *coding);
void pf_jpeg_update_pairs(pf_jpeg_lookups *lookups); /* after that, for a reader of pairs */
/* Reads any symbol at the top of `bits`. Its length is 0 if they begin no code. */
pf_jpeg_symbol pf_jpeg_search(const pf_jpeg_lookups *lookups, size_t code, uint64_t bits);

static inline int16_t pf_jpeg_value(pf_jpeg_symbol symbol, uint64_t bits) {
    return (int16_t)((bits >> (-symbol.length & 63)) + (uint16_t)symbol.bias);
}

static inline uint64_t pf_jpeg_load_bits(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return __builtin_bswap64(word);
}

/* Copies coded bytes from *at without their stuffing, up to a marker or `end`, and leaves *at
 * there. A last byte of 0xff counts as coded. Returns the end of the copy. */
uint8_t *pf_jpeg_unstuff(uint8_t *out, const uint8_t **at, const uint8_t *end);

/* Defines NAME_fastest(), which calls the inline function NAME. Shifts by a variable are most of
 * the work, and cost x86 three times as much without BMI2. */
#ifdef __x86_64__
#define PF_JPEG_DEFINE_FASTEST(result, name, type)                                                 \
    __attribute__((target("bmi,bmi2"))) static result name##_bmi2(type argument) {                 \
        return name(argument);                                                                     \
    }                                                                                              \
    static result name##_fastest(type argument) {                                                  \
        return pf_cpu_has_avx2() ? name##_bmi2(argument) : name(argument);                         \
    }
#else
#define PF_JPEG_DEFINE_FASTEST(result, name, type)                                                 \
    static result name##_fastest(type argument) {                                                  \
        return name(argument);                                                                     \
    }
#endif

#endif
