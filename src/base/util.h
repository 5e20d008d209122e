/* Small arithmetic and comparisons. */
#ifndef PF_BASE_UTIL_H
#define PF_BASE_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define PF_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PF_MAX(a, b) ((a) > (b) ? (a) : (b))
#define PF_INLINE static inline __attribute__((always_inline))
#define PF_KIB ((size_t)1 << 10)
#define PF_MIB ((size_t)1 << 20)

_Static_assert(sizeof(size_t) == 8, "pinfeed needs a 64-bit machine");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "pinfeed needs a little-endian machine");

/* Both return false on overflow. */
static inline bool pf_multiply(size_t a, size_t b, size_t *product) {
    return !__builtin_mul_overflow(a, b, product);
}

static inline bool pf_add(size_t a, size_t b, size_t *sum) {
    return !__builtin_add_overflow(a, b, sum);
}

static inline uint64_t pf_clamp(uint64_t value, uint64_t least, uint64_t most) {
    return PF_MAX(least, PF_MIN(value, most));
}

static inline uint64_t pf_divide_up(uint64_t value, uint64_t divisor) {
    return value / divisor + (value % divisor != 0);
}

static inline uint64_t pf_round_up(uint64_t value, uint64_t multiple) {
    return pf_divide_up(value, multiple) * multiple;
}

/* Either may be NULL. */
static inline bool pf_same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

#endif
