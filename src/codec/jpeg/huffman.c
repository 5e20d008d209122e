#include "codec/jpeg/huffman.h"

#include "base/util.h"

enum { SIXTEEN_ZEROS = 0xf0, LARGEST_DC_SYMBOL = 15 };

static const pf_jpeg_symbol stall = {.advance = PF_JPEG_STALL};

bool pf_jpeg_make_code(const uint8_t *table, bool is_ac, pf_jpeg_code *out) {
    uint32_t next = 0, count = 0;
    for (uint32_t length = 1; length <= PF_JPEG_LONGEST_CODE; length++, next *= 2) {
        out->offsets[length - 1] = (uint8_t)(count - next);
        next += table[length - 1];
        count += table[length - 1];
        if (next >> length) /* no code may be all ones */
            return false;
        out->limits[length - 1] = (uint16_t)(next << (PF_JPEG_LONGEST_CODE - length));
    }
    memcpy(out->symbols, table + PF_JPEG_LONGEST_CODE, count);
    for (uint32_t i = 0; !is_ac && i < count; i++)
        if (out->symbols[i] > LARGEST_DC_SYMBOL)
            return false;
    return true;
}

static uint8_t meaning_of(const pf_jpeg_code *code, uint32_t value, uint32_t length) {
    return code->symbols[(uint8_t)(value + code->offsets[length - 1])];
}

/* A meaning has the zeros in its high half, and the value's size in its low. A value that begins
 * with 0 is negative, and counts up from 1 - 2^size. */
static pf_jpeg_symbol make_symbol(uint8_t meaning, bool is_ac, uint32_t value, uint32_t length,
                                  bool is_positive) {
    uint32_t size = meaning & 15;
    bool ends_block = is_ac && !size && meaning != SIXTEEN_ZEROS;
    return (pf_jpeg_symbol){(uint8_t)(length + size),
                            ends_block ? PF_JPEG_END_OF_BLOCK : (meaning >> 4) + 1,
                            (int16_t)((is_positive ? 0 : 1 - (1u << size)) - (value << size))};
}

static bool is_ac_code(size_t code) {
    return code == PF_JPEG_LUMA_AC || code == PF_JPEG_CHROMA_AC;
}

pf_jpeg_symbol pf_jpeg_search(const pf_jpeg_lookups *lookups, size_t code, uint64_t bits) {
    const pf_jpeg_code *own = &lookups->codes[code];
    uint16_t window = (uint16_t)(bits >> 48), length = 1;
    for (size_t i = 0; i < PF_JPEG_LONGEST_CODE; i++)
        length += window >= own->limits[i];
    if (length > PF_JPEG_LONGEST_CODE)
        return stall;
    uint32_t value = (uint32_t)(bits >> (64 - length));
    return make_symbol(meaning_of(own, value, length), is_ac_code(code), value, length,
                       bits << length >> 63);
}

static pf_jpeg_symbol *repeat(pf_jpeg_symbol *out, pf_jpeg_symbol symbol, size_t count) {
    for (size_t i = 0; i < count; i++)
        memcpy(&out[i], &symbol, sizeof symbol);
    return out + count;
}

static void fill_lookup(const pf_jpeg_code *code, bool is_ac, pf_jpeg_symbol *lookup) {
    pf_jpeg_symbol *out = lookup;
    for (uint32_t length = 1, value = 0; length <= PF_JPEG_LOOKUP_BITS; length++, value *= 2) {
        size_t entries = PF_JPEG_LOOKUP_SIZE >> length;
        for (; value << (PF_JPEG_LONGEST_CODE - length) < code->limits[length - 1]; value++) {
            uint8_t meaning = meaning_of(code, value, length);
            pf_jpeg_symbol negative = make_symbol(meaning, is_ac, value, length, false);
            pf_jpeg_symbol positive = make_symbol(meaning, is_ac, value, length, true);
            if (negative.length > PF_JPEG_LONGEST_LOOKED_UP || (entries == 1 && meaning & 15))
                negative = positive = stall;
            out = repeat(repeat(out, negative, entries / 2), positive, entries - entries / 2);
        }
    }
    repeat(out, stall, (size_t)(lookup + PF_JPEG_LOOKUP_SIZE - out));
}

void pf_jpeg_update_lookups(pf_jpeg_lookups *lookups, const pf_jpeg_coding *coding) {
    bool is_new = !lookups->symbols[PF_JPEG_CODES]->advance;
    for (size_t i = 0; i < PF_JPEG_CODES; i++)
        if (is_new || memcmp(&lookups->codes[i], &coding->codes[i], sizeof *coding->codes) != 0) {
            lookups->codes[i] = coding->codes[i];
            lookups->has_pairs = false;
            fill_lookup(&coding->codes[i], is_ac_code(i), lookups->symbols[i]);
        }
    if (is_new)
        repeat(lookups->symbols[PF_JPEG_CODES], stall, PF_JPEG_LOOKUP_SIZE);
}

/* A lone symbol counts as its own second, with no size. */
static void fill_pairs(const pf_jpeg_code *code, pf_jpeg_pair *pairs) {
    struct {
        uint8_t code_length, size, advance;
    } alone[PF_JPEG_LOOKUP_SIZE] = {0};
    for (uint32_t at = 0, length = 1; at < PF_JPEG_LOOKUP_SIZE; at++) {
        while (length <= PF_JPEG_LOOKUP_BITS &&
               at << (PF_JPEG_LONGEST_CODE - PF_JPEG_LOOKUP_BITS) >= code->limits[length - 1])
            length++;
        if (length > PF_JPEG_LOOKUP_BITS)
            break;
        uint8_t meaning = meaning_of(code, at >> (PF_JPEG_LOOKUP_BITS - length), length);
        alone[at].code_length = (uint8_t)length;
        alone[at].size = meaning & 15;
        alone[at].advance = make_symbol(meaning, true, 0, length, true).advance;
    }
    for (uint32_t at = 0; at < PF_JPEG_LOOKUP_SIZE; at++) {
        uint8_t length = alone[at].code_length + alone[at].size, advance = alone[at].advance;
        uint32_t next = (at << length) % PF_JPEG_LOOKUP_SIZE;
        uint8_t both = length + alone[next].code_length + alone[next].size;
        pairs[at] = (pf_jpeg_pair){length <= PF_JPEG_LONGEST_LOOKED_UP ? length : 0,
                                   advance,
                                   length,
                                   advance,
                                   {2 * alone[at].size, 0}};
        if (length && advance != PF_JPEG_END_OF_BLOCK && alone[next].code_length &&
            length + alone[next].code_length <= PF_JPEG_LOOKUP_BITS &&
            both <= PF_JPEG_LONGEST_LOOKED_UP) {
            pairs[at].length = both;
            pairs[at].advance += alone[next].advance;
            pairs[at].square_bits[1] = 2 * alone[next].size;
        }
    }
}

void pf_jpeg_update_pairs(pf_jpeg_lookups *lookups) {
    for (size_t i = 0; !lookups->has_pairs && i < 2; i++)
        fill_pairs(&lookups->codes[i ? PF_JPEG_CHROMA_AC : PF_JPEG_LUMA_AC], lookups->pairs[i]);
    lookups->has_pairs = true;
}

uint8_t *pf_jpeg_unstuff(uint8_t *out, const uint8_t **at, const uint8_t *end) {
    const uint8_t *in = *at;
    for (uint8_t *after; in < end && (after = memccpy(out, in, 0xff, (size_t)(end - in)));) {
        in += after - out;
        out = after;
        if (in < end && *in++) {
            *at = in - 2;
            return out - 1;
        }
    }
    *at = end;
    return out + (end - in);
}
