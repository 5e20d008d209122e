/* JPEG's markers. Each follows a byte 0xff, and in coded data a zero there stands for that byte. */
#ifndef PF_CODEC_JPEG_MARKERS_H
#define PF_CODEC_JPEG_MARKERS_H

enum {
    PF_JPEG_SOF0 = 0xc0,
    PF_JPEG_SOF1 = 0xc1,
    PF_JPEG_DHT = 0xc4,
    PF_JPEG_RST0 = 0xd0,
    PF_JPEG_SOI = 0xd8,
    PF_JPEG_EOI = 0xd9,
    PF_JPEG_SOS = 0xda,
    PF_JPEG_DQT = 0xdb,
    PF_JPEG_DRI = 0xdd,
    PF_JPEG_APP0 = 0xe0,
    PF_JPEG_APP1 = 0xe1,
    PF_JPEG_APP14 = 0xee,
    PF_JPEG_COM = 0xfe
};

#endif
