/* A packet: all that decoding one region of a baseline JPEG takes, as plain data with no pointers.
 * The host and a device decode the same packet, so this file is both C and OpenCL C.
 *
 * Its sizes and offsets always agree with each other. Its coded bytes may be anything. */
#ifndef PF_CODEC_JPEG_PACKET_H
#define PF_CODEC_JPEG_PACKET_H

#ifndef __OPENCL_VERSION__
#include <stdint.h>
#endif

enum {
    PF_JPEG_COEFFICIENTS = 64,
    PF_JPEG_LONGEST_CODE = 16,
    /* The most that one MCU can read: six blocks of symbols of 31 bits, and a reader's window. */
    PF_JPEG_SLACK_BYTES = 1536
};

/* Both colour differences share their codes. */
enum { PF_JPEG_LUMA_DC, PF_JPEG_LUMA_AC, PF_JPEG_CHROMA_DC, PF_JPEG_CHROMA_AC, PF_JPEG_CODES };

/* A Huffman code. Take the next 16 bits: the first limit above them gives the code's length less
 * one, and the code's value plus that length's offset is the place of its symbol. */
typedef struct pf_jpeg_code {
    uint16_t limits[PF_JPEG_LONGEST_CODE];
    uint8_t offsets[PF_JPEG_LONGEST_CODE]; /* modulo 256 */
    uint8_t symbols[256];
} pf_jpeg_code;

/* What the file's headers say. An MCU is its luma blocks, row by row, and then one of Cb and Cr. */
typedef struct pf_jpeg_coding {
    pf_jpeg_code codes[PF_JPEG_CODES];
    uint16_t quantisers[3][PF_JPEG_COEFFICIENTS]; /* by pf_jpeg_place() */
    uint32_t components;                          /* 1 or 3 */
    uint32_t luma_across, luma_down;              /* 1 or 2 */
    uint32_t mcus_across, mcus_down;
    uint32_t restart_interval; /* in MCUs, or 0 */
} pf_jpeg_coding;

typedef struct pf_jpeg_box {
    uint32_t x, y, width, height;
} pf_jpeg_box;

/* Where one component's samples go, in the memory that a decode works in. */
typedef struct pf_jpeg_plane {
    uint32_t offset, stride;
    uint32_t block_side; /* 8, or less in a reduced decode */
} pf_jpeg_plane;

/* MCUs that follow a checkpoint, in raster order. Some may lie outside the region. */
typedef struct pf_jpeg_run {
    uint32_t offset; /* of its bytes in the packet, which have no stuffing or markers */
    uint32_t first_mcu;
    uint16_t mcu_count;
    uint16_t skipped_bits; /* of its first byte */
    int16_t dc[4];         /* each component's so far, and one unused */
} pf_jpeg_run;

/* Its runs follow it, then their bytes, and then PF_JPEG_SLACK_BYTES. */
typedef struct pf_jpeg_packet {
    pf_jpeg_coding coding;
    pf_jpeg_box pixels; /* the region, in reduced pixels */
    pf_jpeg_box mcus;   /* those that it depends on, which the planes hold */
    pf_jpeg_plane planes[3];
    uint32_t plane_bytes;
    /* A chroma sample covers 1 << shift pixels. Where that is two, each pixel takes a quarter from
     * the sample `reach` away on its side: the neighbour, or with 0 the same one. */
    uint32_t shift_x, shift_y, reach;
    uint32_t chroma_width, chroma_height; /* of the whole image */
    uint32_t run_count;
    uint32_t coded_end; /* the offset of the slack */
} pf_jpeg_packet;

/* Where a block keeps a coefficient. Rows and columns both go 0 4 2 6 1 3 5 7, and each two rows
 * are interleaved, so that multiplying and adding neighbours does a pass of the IDCT. */
static inline uint32_t pf_jpeg_place(uint32_t row, uint32_t column) {
    uint32_t down = 0x73615240u >> 4 * row & 7, across = 0x73615240u >> 4 * column & 7;
    return down / 2 * 16 + across * 2 + down % 2;
}

/* The places of the coefficients, in the order that a file has them. */
#define PF_JPEG_ZIGZAG                                                                             \
    {                                                                                              \
        0, 8, 32, 16, 40, 4, 10, 36, 24, 33, 1, 41, 20, 42, 2, 12, 34, 26, 37, 9, 48, 17, 56, 5,   \
            43, 18, 44, 6, 14, 38, 28, 35, 11, 52, 25, 49, 57, 21, 58, 3, 45, 22, 46, 30, 39, 13,  \
            50, 27, 53, 59, 19, 60, 7, 47, 15, 54, 29, 51, 61, 23, 62, 31, 55, 63                  \
    }

#endif
