/* What happens to a field on its way to the consumer. */
#ifndef PINFEED_TRANSFORM_H
#define PINFEED_TRANSFORM_H

#include <pinfeed/core.h>

PINFEED_BEGIN_DECLS

typedef enum pinfeed_layout PINFEED_OPEN {
    PINFEED_LAYOUT_HWC = 0, /* as stored */
    PINFEED_LAYOUT_CHW = 1  /* the last axis first; a row of two axes becomes 1 x H x W */
} pinfeed_layout;

/* The steps run in this order: swap_rb, convert, normalize_total, log1p, (x - mean) * (1 / std),
 * layout, pad. Without normalize_total and log1p, every device gives the same bits. */
typedef struct pinfeed_transform {
    uint32_t struct_size;
    /* float32, float16 or bfloat16; or, for an integer field with no arithmetic, int32 or int64,
     * and then a value that does not fit fails its batch. Default: float32 for CSR or with any
     * arithmetic, else the field's batch_dtype, else the stored type. With no `field`, this is the
     * type of a token file's other fields too. */
    pinfeed_dtype dtype;
    const char
        *field; /* default: "image", "X" or "x", else the first field; a name covers its views */
    /* One value, or one for each channel of the last axis, in the input's units and in the
     * channel order after swap_rb. */
    const float *mean;
    size_t mean_count;
    const float *std;
    size_t std_count;
    pinfeed_layout layout;
    uint32_t pad_divisor;  /* pad right and bottom, or a sequence's end, to a multiple of this */
    float pad_value;       /* written as it is, after normalising; zero: the field's default */
    float normalize_total; /* scale each row to this sum, as scanpy does */
    bool swap_rb;
    bool log1p;
    uint8_t reserved[6];
} pinfeed_transform;

/* For one transform. For several, make an array of *PINFEED_TRANSFORM(...). */
#define PINFEED_TRANSFORM(...) PINFEED_SIZED(pinfeed_transform, __VA_ARGS__)

PINFEED_END_DECLS

#endif
