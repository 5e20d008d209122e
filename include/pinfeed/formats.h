/* Options for the formats that have any. pinfeed_source_options points to them. */
#ifndef PINFEED_FORMATS_H
#define PINFEED_FORMATS_H

#include <pinfeed/core.h>

PINFEED_BEGIN_DECLS

typedef enum pinfeed_on_error PINFEED_OPEN {
    PINFEED_ON_ERROR_FAIL = 0,
    PINFEED_ON_ERROR_SKIP = 1 /* a bad image becomes a row of zeros, marked as padding */
} pinfeed_on_error;

/* Image folders, lists and tar shards. Geometry has torchvision's meaning, and runs in the order
 * resize, crop, flip. */
typedef struct pinfeed_image_options {
    uint32_t struct_size;
    uint32_t resize; /* the short side; or set the next two */
    uint32_t resize_height;
    uint32_t resize_width;
    uint32_t center_crop; /* a square's side; or set the next one */
    uint32_t random_resized_crop;
    uint32_t max_height; /* bounds images of mixed size; default: a scan of the headers */
    uint32_t max_width;
    pinfeed_on_error on_error;
    bool flip; /* left to right, half of the time */
    bool ignore_exif;
    bool cache; /* keep decoded images, within the loader's memory budget */
    uint8_t reserved;
    /* For random_resized_crop: the least and the most of the image's area (default: 0.08 and 1),
     * and of width over height (default: 3/4 and 4/3). */
    float crop_scale[2];
    float crop_ratio[2];
} pinfeed_image_options;

#define PINFEED_IMAGE_OPTIONS(...) PINFEED_SIZED(pinfeed_image_options, __VA_ARGS__)

typedef enum pinfeed_join_vars PINFEED_OPEN {
    PINFEED_JOIN_VARS_EXACT = 0, /* every file has the same genes */
    PINFEED_JOIN_VARS_INNER = 1, /* keep the common genes, aligned by name */
    PINFEED_JOIN_VARS_OUTER = 2  /* keep every gene, as zeros where a file lacks it */
} pinfeed_join_vars;

/* AnnData .h5ad files. */
typedef struct pinfeed_cell_options {
    uint32_t struct_size;
    pinfeed_join_vars join_vars;
    const char *layer;      /* read this layer as the field "X" */
    const char *const *obs; /* each of these adds a field of its name */
    size_t obs_count;
    const char *const *obsm;
    size_t obsm_count;
    const char *const *extra_layers;
    size_t extra_layer_count;
    const char *const *genes; /* keep these, in this order */
    size_t gene_count;
    const char *file_field; /* adds an int64 field of this name: the number of each row's file */
} pinfeed_cell_options;

#define PINFEED_CELL_OPTIONS(...) PINFEED_SIZED(pinfeed_cell_options, __VA_ARGS__)

PINFEED_END_DECLS

#endif
