/* Bob Jenkins's lookup3: the checksum of HDF5's metadata, and one of numcodecs'. */
#ifndef PF_CODEC_LOOKUP3_H
#define PF_CODEC_LOOKUP3_H

#include <stddef.h>
#include <stdint.h>

uint32_t pf_lookup3(const uint8_t *bytes, size_t size);

#endif
