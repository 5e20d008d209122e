/* Decoding a packet's runs into its planes, on the host. */
#ifndef PF_CODEC_JPEG_RUNS_H
#define PF_CODEC_JPEG_RUNS_H

#include "codec/jpeg/huffman.h"
#include "codec/jpeg/kernels.h"

/* States for the seven places that a block can have in an MCU, and one for the MCU's end. */
enum { PF_JPEG_BLOCK_STATES = 2 * PF_JPEG_STALL, PF_JPEG_STATES = 8 * PF_JPEG_BLOCK_STATES };

/* One thread's tables. They start zeroed. */
typedef struct pf_jpeg_tables {
    pf_jpeg_lookups lookups;
    uint32_t lookup_of[PF_JPEG_STATES]; /* by a state: its lookup's first symbol, among them all */
    /* By a state plus an advance: where the value goes in the MCU, and the next state. */
    uint16_t place_of[PF_JPEG_STATES], next_of[PF_JPEG_STATES];
} pf_jpeg_tables;

/* `planes` has the packet's plane_bytes. */
void pf_jpeg_decode_runs(pf_jpeg_tables *tables, const pf_jpeg_kernels *kernels,
                         const pf_jpeg_packet *packet, uint8_t *planes);

#endif
