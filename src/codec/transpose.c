/* A chunk whose axes are stored in another order, such as Fortran's. */
#include "base/util.h"
#include "codec/array_steps.h"
#include "codec/byte_codec.h"

#include <string.h>

/* So many lines of the input stay in the cache while each is read to its end. */
enum { TILE = 32 };

typedef struct walk {
    const pf_transposition *array;
    size_t in_steps[PF_MOST_TRANSPOSED_AXES], out_steps[PF_MOST_TRANSPOSED_AXES]; /* in bytes */
    size_t stored_last; /* the axis along which the input is in one piece */
} walk;

PF_INLINE void copy_plane(const walk *w, const uint8_t *in, uint8_t *out, size_t size) {
    size_t last = w->array->rank - 1, columns = w->array->shape[last];
    size_t rows = w->stored_last == last ? 1 : w->array->shape[w->stored_last];
    size_t in_step = w->in_steps[last], out_step = w->out_steps[w->stored_last];
    for (size_t first = 0; first < columns; first += TILE)
        for (size_t row = 0; row < rows; row++)
            for (size_t column = first; column < PF_MIN(first + TILE, columns); column++)
                memcpy(out + row * out_step + column * size, in + column * in_step + row * size,
                       size);
}

static void copy_from_axis(const walk *w, size_t axis, const uint8_t *in, uint8_t *out) {
    if (axis + 1 < w->array->rank) {
        for (size_t i = 0; i < (axis == w->stored_last ? 1 : w->array->shape[axis]); i++)
            copy_from_axis(w, axis + 1, in + i * w->in_steps[axis], out + i * w->out_steps[axis]);
        return;
    }
    switch (w->array->element_size) {
    case 1: copy_plane(w, in, out, 1); break;
    case 2: copy_plane(w, in, out, 2); break;
    case 4: copy_plane(w, in, out, 4); break;
    case 8: copy_plane(w, in, out, 8); break;
    default: copy_plane(w, in, out, w->array->element_size);
    }
}

static pinfeed_status decode(const pf_byte_job *job, size_t *size, pinfeed_error *error) {
    const pf_transposition *array = job->details;
    walk w = {.array = array, .stored_last = array->order[array->rank - 1]};
    *size = array->element_size;
    for (size_t axis = array->rank, stored = *size; axis--;) {
        w.out_steps[axis] = *size;
        *size *= array->shape[axis];
        w.in_steps[array->order[axis]] = stored;
        stored *= array->shape[array->order[axis]];
    }
    if (job->in_size != *size || *size > job->capacity)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "it has the wrong size");
    copy_from_axis(&w, 0, job->in, job->out);
    return PINFEED_OK;
}

const pf_byte_codec pf_transpose_codec = {
    .name = "transpose", .zarr_name = "transpose", .best_ratio = 1, .decode = decode};
