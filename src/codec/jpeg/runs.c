/* Each symbol's length must be known before the next can be read, and no branch on a symbol can be
 * predicted. So several lanes read a run each, side by side, with no branch: a lane's state says
 * which block and coefficient it is at, and tables give the rest. A lane that meets a long code or
 * its MCU's end stalls in place, until it is served. */
#include "codec/jpeg/runs.h"

#include "base/util.h"
#include "codec/jpeg/baseline.h"

enum {
    LANES = 4,
    /* The places of blocks. An MCU with fewer than four of luma begins part of the way in. */
    CB_BLOCK = 4,
    CR_BLOCK = 5,
    GREY_BLOCK = 6,
    BLOCKS = 7,
    MCU_END = BLOCKS * PF_JPEG_BLOCK_STATES,
    NOWHERE = BLOCKS * PF_JPEG_COEFFICIENTS
};

/* What a lane keeps in registers. The bits end in a 1, whose place tells how many have been read.
 */
typedef struct cursor {
    uint64_t bits;
    uint64_t state;
} cursor;

typedef struct lane {
    _Alignas(64) int16_t coefficients[NOWHERE + 1]; /* zeros, but for the MCU so far */
    const uint8_t *at;                              /* the byte that the bits were loaded from */
    uint32_t x, y;                                  /* of its MCU */
    uint32_t mcus_left;                             /* 0 if there was no run for it */
    uint32_t until_restart;
    int16_t dc[3];
} lane;

typedef struct decoding {
    lane lanes[LANES];
    const pf_jpeg_tables *tables;
    const pf_jpeg_kernels *kernels;
    const pf_jpeg_packet *packet;
    uint8_t *planes;
    uint32_t first_block;
    uint32_t runs_begun, runs_ended;
} decoding;

static void make_states(pf_jpeg_tables *tables) {
    for (uint32_t state = 0; state < PF_JPEG_STATES; state++) {
        uint32_t block = state / PF_JPEG_BLOCK_STATES, number = state % PF_JPEG_BLOCK_STATES;
        uint32_t code =
            block == CB_BLOCK || block == CR_BLOCK ? PF_JPEG_CHROMA_DC : PF_JPEG_LUMA_DC;
        tables->lookup_of[state] =
            PF_JPEG_LOOKUP_SIZE * (block == BLOCKS ? PF_JPEG_CODES : code + (number > 0));
        tables->place_of[state] = block < BLOCKS && number >= 1 && number <= PF_JPEG_COEFFICIENTS
                                      ? block * PF_JPEG_COEFFICIENTS + pf_jpeg_zigzag[number - 1]
                                      : NOWHERE;
        tables->next_of[state] = number >= PF_JPEG_STALL         ? state - PF_JPEG_STALL
                                 : number < PF_JPEG_COEFFICIENTS ? state
                                 : block >= CR_BLOCK             ? MCU_END
                                                     : (block + 1) * PF_JPEG_BLOCK_STATES;
    }
}

PF_INLINE uint64_t load(const uint8_t *at, unsigned skipped_bits) {
    return (pf_jpeg_load_bits(at) | 1) << skipped_bits;
}

PF_INLINE uint64_t refill(lane *self, uint64_t bits) {
    unsigned read = (unsigned)__builtin_ctzll(bits);
    self->at += read / 8;
    return load(self->at, read % 8);
}

PF_INLINE void take(const pf_jpeg_tables *tables, lane *self, cursor *in, pf_jpeg_symbol symbol) {
    uint64_t reached = in->state + symbol.advance;
    self->coefficients[tables->place_of[reached]] = pf_jpeg_value(symbol, in->bits);
    in->state = tables->next_of[reached];
    in->bits <<= symbol.length;
}

/* False if the lane stalls. */
PF_INLINE bool step(const pf_jpeg_tables *tables, lane *self, cursor *in) {
    const pf_jpeg_symbol *symbols = (const pf_jpeg_symbol *)&tables->lookups.symbols;
    const pf_jpeg_symbol *found =
        &symbols[(uint32_t)(in->bits >> (64 - PF_JPEG_LOOKUP_BITS)) + tables->lookup_of[in->state]];
    pf_jpeg_symbol symbol = {found->length, found->advance, found->bias};
    take(tables, self, in, symbol);
    return symbol.length;
}

/* With no run left, the lane reads the first again and again for nothing, which costs less than
 * leaving it out. */
static cursor begin_run(decoding *all, lane *self) {
    const pf_jpeg_packet *packet = all->packet;
    const pf_jpeg_run *run = (const pf_jpeg_run *)(packet + 1);
    uint32_t interval = packet->coding.restart_interval;
    self->mcus_left = 0;
    if (all->runs_begun < packet->run_count) {
        run += all->runs_begun++;
        self->mcus_left = run->mcu_count;
        self->x = run->first_mcu % packet->coding.mcus_across;
        self->y = run->first_mcu / packet->coding.mcus_across;
        self->until_restart = interval ? interval - run->first_mcu % interval : UINT32_MAX;
        memcpy(self->dc, run->dc, sizeof self->dc);
    }
    self->at = (const uint8_t *)packet + run->offset;
    return (cursor){load(self->at, run->skipped_bits),
                    (uint64_t)all->first_block * PF_JPEG_BLOCK_STATES};
}

/* `x` and `y` count the component's blocks within its plane. */
PF_INLINE void write_block(const decoding *all, lane *self, size_t block, size_t component,
                           bool is_wanted, size_t x, size_t y) {
    const pf_jpeg_plane *plane = &all->packet->planes[component];
    int16_t *coefficients = self->coefficients + block * PF_JPEG_COEFFICIENTS;
    self->dc[component] = (int16_t)(self->dc[component] + *coefficients);
    if (is_wanted)
        all->kernels->idct[__builtin_ctz(plane->block_side)](
            coefficients, self->dc[component], all->packet->coding.quantisers[component],
            all->planes + plane->offset + (y * plane->stride + x) * plane->block_side,
            plane->stride);
    else
        memset(coefficients, 0, PF_JPEG_COEFFICIENTS * sizeof *coefficients);
}

static void write_mcu(const decoding *all, lane *self) {
    const pf_jpeg_coding *coding = &all->packet->coding;
    const pf_jpeg_box *mcus = &all->packet->mcus;
    uint32_t x = self->x - mcus->x, y = self->y - mcus->y, block = all->first_block;
    bool is_wanted = x < mcus->width && y < mcus->height;
    for (uint32_t down = 0; down < coding->luma_down; down++)
        for (uint32_t across = 0; across < coding->luma_across; across++)
            write_block(all, self, block++, 0, is_wanted, x * coding->luma_across + across,
                        y * coding->luma_down + down);
    for (size_t component = 1; component < coding->components; component++)
        write_block(all, self, block++, component, is_wanted, x, y);
}

static cursor end_mcu(decoding *all, lane *self, uint64_t bits) {
    const pf_jpeg_packet *packet = all->packet;
    if (self->mcus_left) {
        write_mcu(all, self);
        all->runs_ended += !--self->mcus_left;
    }
    if (!self->mcus_left)
        return begin_run(all, self);
    if (++self->x == packet->coding.mcus_across)
        self->x = 0, self->y++;
    size_t read = (size_t)__builtin_ctzll(bits);
    if (!--self->until_restart) {
        self->until_restart = packet->coding.restart_interval;
        memset(self->dc, 0, sizeof self->dc);
        read = pf_round_up(read, 8);
    }
    self->at = PF_MIN(self->at + read / 8, (const uint8_t *)packet + packet->coded_end);
    return (cursor){load(self->at, read % 8), (uint64_t)all->first_block * PF_JPEG_BLOCK_STATES};
}

/* Bits that are no code end their block. */
__attribute__((noinline)) static cursor serve(decoding *all, lane *self, cursor in) {
    const pf_jpeg_tables *tables = all->tables;
    if (in.state == MCU_END)
        return end_mcu(all, self, in.bits);
    in.bits = refill(self, in.bits);
    pf_jpeg_symbol symbol = pf_jpeg_search(
        &tables->lookups, tables->lookup_of[in.state] / PF_JPEG_LOOKUP_SIZE, in.bits);
    if (!symbol.length)
        symbol.advance = PF_JPEG_END_OF_BLOCK;
    take(tables, self, &in, symbol);
    return in;
}

PF_INLINE bool run_lanes(decoding *all) {
    const pf_jpeg_tables *tables = all->tables;
    cursor cursors[LANES];
#define EACH_LANE _Pragma("GCC unroll 8") for (size_t i = 0; i < LANES; i++)
    EACH_LANE cursors[i] = begin_run(all, &all->lanes[i]);
    for (;;) {
        EACH_LANE step(tables, &all->lanes[i], &cursors[i]);
        EACH_LANE step(tables, &all->lanes[i], &cursors[i]);
        EACH_LANE {
            if (__builtin_expect(!step(tables, &all->lanes[i], &cursors[i]), 0)) {
                cursors[i] = serve(all, &all->lanes[i], cursors[i]);
                if (all->runs_ended == all->packet->run_count)
                    return true;
            }
            cursors[i].bits = refill(&all->lanes[i], cursors[i].bits);
        }
    }
#undef EACH_LANE
}

PF_JPEG_DEFINE_FASTEST(bool, run_lanes, decoding *)

void pf_jpeg_decode_runs(pf_jpeg_tables *tables, const pf_jpeg_kernels *kernels,
                         const pf_jpeg_packet *packet, uint8_t *planes) {
    const pf_jpeg_coding *coding = &packet->coding;
    if (!tables->lookup_of[MCU_END])
        make_states(tables);
    pf_jpeg_update_lookups(&tables->lookups, coding);
    decoding all = {.tables = tables,
                    .kernels = kernels,
                    .packet = packet,
                    .planes = planes,
                    .first_block = coding->components == 1
                                       ? GREY_BLOCK
                                       : CB_BLOCK - pf_jpeg_luma_blocks(coding)};
    run_lanes_fastest(&all);
}
