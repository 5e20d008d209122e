/* RFC 1951 and RFC 1952. */
#include "container/gzip_size.h"

#include "base/util.h"
#include "container/inflate.h"

#include <string.h>

enum { LONGEST_CODE = 15, QUICK_BITS = 10, END_OF_BLOCK = 256, NO_SYMBOL = 511 };
enum { LENGTH_SYMBOLS = 288, DISTANCE_SYMBOLS = 32, WIDTH_SYMBOLS = 19 };

typedef struct input {
    const uint8_t *bytes;
    size_t size;
    uint64_t bit; /* may pass the end, after which zeros are read */
} input;

/* A canonical Huffman code. */
typedef struct code {
    unsigned quick_mask;
    uint16_t quick[1 << QUICK_BITS]; /* symbol << 4 | width, or 0 for a longer code */
    uint16_t counts[LONGEST_CODE + 1];
    uint16_t sorted[LENGTH_SYMBOLS];
} code;

typedef struct block_codes {
    code lengths, distances;
} block_codes;

static bool is_overrun(const input *in) {
    return in->bit > (uint64_t)in->size * 8;
}

/* The next 57 bits, at least. */
static inline uint64_t peek(const input *in) {
    uint64_t word = 0, at = in->bit / 8;
    if (at + sizeof word <= in->size)
        memcpy(&word, in->bytes + at, sizeof word);
    else
        for (uint64_t end = in->size; end > at; end--)
            word = word << 8 | in->bytes[end - 1];
    return word >> in->bit % 8;
}

static inline unsigned take(input *in, unsigned count) {
    unsigned value = (unsigned)peek(in) & ((1u << count) - 1);
    in->bit += count;
    return value;
}

static unsigned reversed(unsigned word, unsigned width) {
    unsigned result = 0;
    for (; width--; word >>= 1)
        result = result << 1 | (word & 1);
    return result;
}

static bool build_code(code *self, const uint8_t *widths, unsigned count) {
    memset(self->counts, 0, sizeof self->counts);
    for (unsigned symbol = 0; symbol < count; symbol++)
        self->counts[widths[symbol]]++;
    unsigned next_word[LONGEST_CODE + 1], next_place[LONGEST_CODE + 1], quick_bits = 0;
    for (unsigned width = 1, word = 0, place = 0; width <= LONGEST_CODE; width++) {
        next_word[width] = word;
        next_place[width] = place;
        if (word + self->counts[width] > 1u << width)
            return false;
        word = (word + self->counts[width]) << 1;
        place += self->counts[width];
        if (self->counts[width])
            quick_bits = PF_MIN(width, QUICK_BITS);
    }
    self->quick_mask = (1u << quick_bits) - 1;
    memset(self->quick, 0, sizeof self->quick[0] << quick_bits);
    for (unsigned symbol = 0; symbol < count; symbol++) {
        unsigned width = widths[symbol];
        if (!width)
            continue;
        self->sorted[next_place[width]++] = (uint16_t)symbol;
        for (unsigned at = reversed(next_word[width]++, width);
             width <= quick_bits && at <= self->quick_mask; at += 1u << width)
            self->quick[at] = (uint16_t)(symbol << 4 | width);
    }
    return true;
}

static unsigned find_long_code(const code *self, uint64_t bits) {
    for (unsigned width = 1, rank = 0, place = 0; width <= LONGEST_CODE; width++, bits >>= 1) {
        rank = rank << 1 | (bits & 1);
        if (rank < self->counts[width])
            return (unsigned)self->sorted[place + rank] << 4 | width;
        rank -= self->counts[width];
        place += self->counts[width];
    }
    return NO_SYMBOL << 4;
}

/* Gives symbol << 4 | width. */
static inline unsigned find_code(const code *self, uint64_t bits) {
    unsigned entry = self->quick[bits & self->quick_mask];
    return entry ? entry : find_long_code(self, bits);
}

static bool build_fixed_codes(block_codes *codes) {
    uint8_t widths[LENGTH_SYMBOLS];
    for (unsigned symbol = 0; symbol < LENGTH_SYMBOLS; symbol++)
        widths[symbol] = symbol < 144 ? 8 : symbol < 256 ? 9 : symbol < 280 ? 7 : 8;
    bool built = build_code(&codes->lengths, widths, LENGTH_SYMBOLS);
    memset(widths, 5, DISTANCE_SYMBOLS);
    return built && build_code(&codes->distances, widths, DISTANCE_SYMBOLS);
}

static bool read_codes(input *in, block_codes *codes) {
    static const uint8_t order[WIDTH_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                 11, 4,  12, 3, 13, 2, 14, 1, 15};
    unsigned lengths = 257 + take(in, 5), all = lengths + 1 + take(in, 5), given = 4 + take(in, 4);
    uint8_t widths[LENGTH_SYMBOLS + DISTANCE_SYMBOLS] = {0};
    for (unsigned i = 0; i < given; i++)
        widths[order[i]] = (uint8_t)take(in, 3);
    code width_code;
    if (!build_code(&width_code, widths, WIDTH_SYMBOLS))
        return false;
    for (unsigned at = 0, run; at < all; at += run) {
        unsigned entry = find_code(&width_code, peek(in)), symbol = entry >> 4;
        in->bit += entry & 15;
        run = symbol < 16    ? 1
              : symbol == 16 ? 3 + take(in, 2)
              : symbol == 17 ? 3 + take(in, 3)
                             : 11 + take(in, 7);
        if (symbol == NO_SYMBOL || run > all - at || (symbol == 16 && at == 0))
            return false;
        memset(widths + at, symbol < 16 ? (int)symbol : symbol == 16 ? widths[at - 1] : 0, run);
    }
    return build_code(&codes->lengths, widths, lengths) &&
           build_code(&codes->distances, widths + lengths, all - lengths);
}

static bool add_coded_block(input *from, const block_codes *codes, uint64_t limit,
                            uint64_t *total) {
    input in = *from; /* copies stay in registers */
    uint64_t sum = *total;
    for (bool ended = false; !ended && sum <= limit && !is_overrun(&in);) {
        uint64_t bits = peek(&in);
        unsigned entry = find_code(&codes->lengths, bits), used = entry & 15, symbol = entry >> 4;
        if (symbol < END_OF_BLOCK) {
            sum++;
        } else if (symbol == END_OF_BLOCK) {
            ended = true;
        } else {
            unsigned step = symbol - 257, extra = step < 8 || step == 28 ? 0 : step / 4 - 1;
            if (step > 28)
                return false;
            sum += step == 28 ? 258 : 3 + (step < 8 ? step : (4 + step % 4) << extra);
            sum += bits >> used & ((1u << extra) - 1);
            entry = find_code(&codes->distances, bits >> (used + extra));
            symbol = entry >> 4;
            if (symbol == NO_SYMBOL)
                return false;
            used += extra + (entry & 15) + (symbol < 4 ? 0 : symbol / 2 - 1);
        }
        in.bit += used;
    }
    *from = in;
    *total = sum;
    return true;
}

static bool add_stored_block(input *in, uint64_t *total) {
    in->bit = pf_round_up(in->bit, 8);
    unsigned size = take(in, 16), complement = take(in, 16);
    in->bit += 8 * (uint64_t)size;
    *total += size;
    return size + complement == 0xffff;
}

static bool skip_header(input *in) {
    enum { HAS_CRC = 2, HAS_EXTRA = 4, HAS_NAME = 8, HAS_COMMENT = 16 };
    size_t at = in->bit / 8;
    if (in->size - at < 10 || !pf_is_gzip(in->bytes + at, in->size - at))
        return false;
    unsigned flags = in->bytes[at + 3];
    in->bit += 80;
    uint64_t extra = flags & HAS_EXTRA ? take(in, 16) : 0;
    in->bit += 8 * extra;
    for (unsigned text = HAS_NAME; text <= HAS_COMMENT; text *= 2)
        while (flags & text && take(in, 8))
            ;
    in->bit += flags & HAS_CRC ? 16 : 0;
    return true;
}

static bool add_member(input *in, const block_codes *fixed, uint64_t limit, uint64_t *total) {
    enum { STORED, FIXED, DYNAMIC, TRAILER_BITS = 64 };
    block_codes dynamic;
    bool sound = skip_header(in);
    for (bool last = false; sound && !last && *total <= limit;) {
        last = take(in, 1);
        unsigned kind = take(in, 2);
        sound = kind == STORED  ? add_stored_block(in, total)
                : kind == FIXED ? add_coded_block(in, fixed, limit, total)
                                : kind == DYNAMIC && read_codes(in, &dynamic) &&
                                      add_coded_block(in, &dynamic, limit, total);
        sound = sound && !is_overrun(in);
    }
    in->bit = pf_round_up(in->bit, 8) + TRAILER_BITS;
    return sound && !is_overrun(in);
}

bool pf_gzip_add_size(const uint8_t *bytes, size_t size, uint64_t limit, uint64_t *total) {
    input in = {bytes, size, 0};
    block_codes fixed;
    bool sound = build_fixed_codes(&fixed);
    while (sound && in.bit / 8 < size && *total <= limit) {
        sound = add_member(&in, &fixed, limit, total);
        while (in.bit / 8 < size && !bytes[in.bit / 8])
            in.bit += 8;
    }
    return sound;
}
