#include "codec/jpeg/index.h"

#include "base/util.h"
#include "codec/jpeg/arithmetic.h"
#include "codec/jpeg/markers.h"

enum {
    /* A crop's rows then waste a thirtieth of the image's width, on average. */
    MOST_IN_A_ROW = 16,
    LEAST_SPACING = 2,
    LEAST_CHECKPOINTS = 8, /* with fewer, libjpeg is as fast */
    LARGEST_FILE = UINT32_MAX / 8,
    RESTART_MARKERS = 8
};

/* The next bits are at the top of `bits`, and `count` of them have been taken from before `next`.
 */
typedef struct reader {
    uint64_t bits;
    uint64_t count;
    const uint8_t *next;
} reader;

/* A scan is read an interval at a time: from one marker to the next, without its stuffing. */
typedef struct walk {
    const pf_jpeg_lookups *lookups;
    const pf_jpeg_coding *coding;
    const pf_encoded *file;
    /* The quantisers' squares, by a coefficient's number from 1, and capped so that no sum
     * overflows. Past the block they are zero. */
    uint64_t squares[3][PF_JPEG_COEFFICIENTS + PF_JPEG_STALL];
    uint8_t *coded, *coded_end;
    const uint8_t *marker; /* in the file, after the interval */
    const uint8_t *mapped; /* a place in `coded`, and where that is in the file */
    size_t mapped_offset;
    reader reader;
    int16_t dc[3];
    uint32_t mcu_count; /* that are to be read next */
} walk;

PF_INLINE void refill(reader *in) {
    in->bits |= pf_jpeg_load_bits(in->next) >> in->count;
    in->next += (63 - in->count) >> 3;
    in->count |= 56;
}

PF_INLINE void skip_bits(reader *in, uint64_t count) {
    in->bits <<= count;
    in->count -= count;
}

PF_INLINE size_t bits_read(const walk *self, const reader *in) {
    return (size_t)(in->next - self->coded) * 8 - in->count;
}

/* Bits that are no code advance past the block. */
PF_INLINE int64_t read_symbol(const pf_jpeg_lookups *lookups, size_t code, reader *in,
                              size_t *advance) {
    refill(in);
    pf_jpeg_symbol symbol = lookups->symbols[code][in->bits >> (64 - PF_JPEG_LOOKUP_BITS)];
    if (__builtin_expect(!symbol.length, 0))
        symbol = pf_jpeg_search(lookups, code, in->bits);
    int64_t value = pf_jpeg_value(symbol, in->bits);
    skip_bits(in, symbol.length);
    refill(in);
    *advance = symbol.advance;
    return value;
}

/* A block's energy is the sum of its coefficients' squares. One that runs past its end has more
 * than any limit. */
PF_INLINE uint64_t end_block(uint64_t energy, size_t number, size_t last_advance) {
    bool is_regular = (number == PF_JPEG_COEFFICIENTS) | (last_advance == PF_JPEG_END_OF_BLOCK);
    return energy | (uint64_t)!is_regular << 32;
}

__attribute__((noinline)) static uint64_t exact_ac_energy(const walk *self, size_t component,
                                                          reader in) {
    uint64_t energy = 0;
    size_t code = component ? PF_JPEG_CHROMA_AC : PF_JPEG_LUMA_AC, number = 1, advance;
    do {
        int64_t value = read_symbol(self->lookups, code, &in, &advance);
        energy += self->squares[component][number += advance] * (uint64_t)(value * value);
    } while (number < PF_JPEG_COEFFICIENTS);
    return end_block(energy, number, advance);
}

/* No less than the exact energy. Each lookup waits for the one before, so this takes two symbols at
 * a time, and a refill, which serves three lookups, overlaps the first. */
PF_INLINE uint64_t skip_ac(const walk *self, size_t component, reader *in) {
    const uint64_t *squares = self->squares[component];
    const pf_jpeg_pair *pairs = self->lookups->pairs[component > 0];
    for (uint64_t energy = 0, number = 1;;)
#pragma GCC unroll 3
        for (size_t turn = 0; turn < 3; turn++) {
            const pf_jpeg_pair *pair = &pairs[in->bits >> (64 - PF_JPEG_LOOKUP_BITS)];
            if (!turn)
                refill(in);
            if (__builtin_expect(!pair->length, 0)) {
                size_t advance, code = component ? PF_JPEG_CHROMA_AC : PF_JPEG_LUMA_AC;
                int64_t value = read_symbol(self->lookups, code, in, &advance);
                energy += squares[number += advance] * (uint64_t)(value * value);
                if (number >= PF_JPEG_COEFFICIENTS)
                    return end_block(energy, number, advance);
                continue;
            }
            size_t first = number + pair->first_advance;
            number += pair->advance;
            energy += (squares[first] << pair->square_bits[0]) +
                      (squares[number] << pair->square_bits[1]);
            if (number >= PF_JPEG_COEFFICIENTS) {
                bool has_second = first < PF_JPEG_COEFFICIENTS;
                skip_bits(in, has_second ? pair->length : pair->first_length);
                return end_block(energy, has_second ? number : first,
                                 has_second ? number - first : pair->first_advance);
            }
            skip_bits(in, pair->length);
        }
}

PF_INLINE bool read_block(walk *self, size_t component, reader *in) {
    const uint64_t most = (uint64_t)PF_JPEG_LARGEST_NORM * PF_JPEG_LARGEST_NORM;
    size_t code = component ? PF_JPEG_CHROMA_DC : PF_JPEG_LUMA_DC, advance;
    int64_t dc = (int16_t)(self->dc[component] + read_symbol(self->lookups, code, in, &advance));
    uint64_t own = (uint64_t)(dc * dc) * self->squares[component][1];
    reader start = *in;
    self->dc[component] = (int16_t)dc;
    return advance == 1 && (own + skip_ac(self, component, in) <= most ||
                            own + exact_ac_energy(self, component, start) <= most);
}

PF_INLINE bool read_mcus(walk *self) {
    size_t luma_blocks = pf_jpeg_luma_blocks(self->coding);
    size_t blocks = luma_blocks + self->coding->components - 1;
    reader in = self->reader;
    for (uint32_t left = self->mcu_count; left; left--) {
        for (size_t block = 0; block < blocks; block++)
            if (!read_block(self, block < luma_blocks ? 0 : block - luma_blocks + 1, &in))
                return false;
        if (bits_read(self, &in) > (size_t)(self->coded_end - self->coded) * 8)
            return false;
    }
    self->reader = in;
    return true;
}

PF_JPEG_DEFINE_FASTEST(bool, read_mcus, walk *)

static void begin_interval(walk *self, const uint8_t *start) {
    self->marker = start;
    self->coded_end =
        pf_jpeg_unstuff(self->coded, &self->marker, self->file->bytes + self->file->size);
    memset(self->coded_end, 0, PF_JPEG_SLACK_BYTES);
    self->mapped = self->coded;
    self->mapped_offset = (size_t)(start - self->file->bytes);
    self->reader = (reader){.next = self->coded};
    refill(&self->reader);
    memset(self->dc, 0, sizeof self->dc);
}

/* Whether only a byte's padding is left before this marker. */
static bool ends_interval(const walk *self, uint8_t marker) {
    return pf_divide_up(bits_read(self, &self->reader), 8) ==
               (size_t)(self->coded_end - self->coded) &&
           self->marker < self->file->bytes + self->file->size && self->marker[1] == marker;
}

/* Some cameras leave spare bytes, or one more restart marker, before the end. */
static bool ends_image(const walk *self) {
    const uint8_t *at = self->marker, *end = self->file->bytes + self->file->size;
    if (end - at >= 2 && at[1] / RESTART_MARKERS == PF_JPEG_RST0 / RESTART_MARKERS)
        at += 2;
    return end - at >= 2 && at[0] == 0xff && at[1] == PF_JPEG_EOI;
}

static pf_jpeg_checkpoint checkpoint_here(walk *self) {
    size_t bits = bits_read(self, &self->reader), bytes = 0;
    uint32_t stuffed = 0;
    for (size_t count = (size_t)(self->coded + bits / 8 - self->mapped); bytes < count; bytes++)
        stuffed += self->mapped[bytes] == 0xff;
    self->mapped += bytes;
    self->mapped_offset += bytes + stuffed;
    return (pf_jpeg_checkpoint){(uint32_t)(self->mapped_offset * 8 + bits % 8),
                                {self->dc[0], self->dc[1], self->dc[2]}};
}

static bool fill_index(walk *self, size_t scan, pf_jpeg_index *index) {
    uint32_t total = pf_jpeg_mcu_count(self->coding), spacing = index->spacing;
    uint32_t interval = self->coding->restart_interval ? self->coding->restart_interval : total;
    uint32_t restarts = 0, checkpoints = 0;
    begin_interval(self, self->file->bytes + scan);
    for (uint32_t mcu = 0; mcu < total; mcu += self->mcu_count) {
        if (mcu == (restarts + 1) * interval) {
            if (!ends_interval(self, PF_JPEG_RST0 + restarts++ % RESTART_MARKERS))
                return false;
            begin_interval(self, self->marker + 2);
        }
        if (mcu == checkpoints * spacing)
            index->checkpoints[checkpoints++] = checkpoint_here(self);
        uint32_t next = PF_MIN(checkpoints * spacing, (restarts + 1) * interval);
        self->mcu_count = PF_MIN(next, total) - mcu;
        if (!read_mcus_fastest(self))
            return false;
    }
    index->checkpoints[checkpoints] = checkpoint_here(self);
    return ends_image(self);
}

/* 0 if the room is too small to be of use. */
static uint32_t choose_spacing(const pf_jpeg_coding *coding, size_t room) {
    size_t most = (room - PF_MIN(room, sizeof(pf_jpeg_index))) / sizeof(pf_jpeg_checkpoint);
    if (most <= LEAST_CHECKPOINTS)
        return 0;
    uint64_t useful = PF_MAX(pf_divide_up(coding->mcus_across, MOST_IN_A_ROW), LEAST_SPACING);
    uint64_t spacing = PF_MAX(useful, pf_divide_up(pf_jpeg_mcu_count(coding), most - 1));
    return spacing <= UINT16_MAX ? (uint32_t)spacing : 0;
}

pinfeed_status pf_jpeg_make_index(pf_jpeg_lookups *lookups, pf_arena *arena, const pf_encoded *file,
                                  size_t room, pf_encoded *index, pinfeed_error *error) {
    pf_jpeg_baseline baseline;
    *index = (pf_encoded){0};
    if (file->size > LARGEST_FILE || !pf_jpeg_read_baseline(file, &baseline))
        return PINFEED_OK;
    const pf_jpeg_coding *coding = &baseline.coding;
    uint32_t spacing = choose_spacing(coding, room);
    if (!spacing)
        return PINFEED_OK;
    size_t bytes = pf_jpeg_index_bytes(pf_jpeg_mcu_count(coding), spacing);
    pf_jpeg_index *made = pf_arena_take(arena, bytes);
    walk self = {lookups, coding, file,
                 .coded = pf_arena_take(arena, file->size + PF_JPEG_SLACK_BYTES)};
    if (!made || !self.coded)
        return PF_NO_MEMORY(error);
    for (size_t component = 0; component < coding->components; component++)
        for (size_t i = 0; i < PF_JPEG_COEFFICIENTS; i++) {
            uint64_t step =
                PF_MIN(coding->quantisers[component][pf_jpeg_zigzag[i]], PF_JPEG_LARGEST_NORM + 1);
            self.squares[component][i + 1] = step * step;
        }
    pf_jpeg_update_lookups(lookups, coding);
    pf_jpeg_update_pairs(lookups);
    made->spacing = (uint16_t)spacing;
    if (fill_index(&self, baseline.scan, made))
        *index = (pf_encoded){(const uint8_t *)made, bytes, true};
    return PINFEED_OK;
}
