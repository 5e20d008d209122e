#include "container/zarr/shard.h"

#include "base/dtype.h"
#include "base/util.h"
#include "storage/lattice.h"

#include <stdlib.h>

static size_t index_bytes(const pf_shard_format *format) {
    return format->chunk_count * sizeof(pf_shard_range);
}

static pinfeed_status decode_index(const pf_shard_format *format, const uint8_t *stored,
                                   size_t stored_size, pf_shard_range **index,
                                   pinfeed_error *error) {
    size_t size = index_bytes(format);
    if (!(*index = malloc(size + PF_BYTE_SLACK)))
        return PF_NO_MEMORY(error);
    /* Checksums keep nothing in a decoder. */
    pinfeed_status status =
        pf_byte_chain_decode(&(pf_byte_decoder){0}, &format->index_chain, UINT32_MAX, stored,
                             stored_size, (uint8_t *)*index, size, error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "its index");
    else if (format->index_is_big_endian)
        pf_swap_bytes(*index, *index, PINFEED_UINT64, size);
    return status;
}

pinfeed_status pf_shard_read_index(const pf_shard_format *format, pf_file *shard,
                                   pf_shard_range **index, pinfeed_error *error) {
    size_t size = index_bytes(format) + format->index_chain.count * sizeof(uint32_t);
    *index = NULL;
    if (size > pf_file_size(shard))
        return PF_FAIL(error, PINFEED_ERROR_DATA, "it is too short to hold its index");
    const uint8_t *stored;
    void *copy;
    PF_TRY(pf_file_view(shard, format->index_leads ? 0 : pf_file_size(shard) - size, size, &stored,
                        &copy, error));
    pinfeed_status status = decode_index(format, stored, size, index, error);
    free(copy);
    for (size_t i = 0; status == PINFEED_OK && i < format->chunk_count; i++) {
        pf_shard_range chunk = (*index)[i];
        if (!pf_is_absent(chunk) &&
            pf_file_check_range(shard, chunk.offset, chunk.size, NULL) != PINFEED_OK)
            status = PF_FAIL(error, PINFEED_ERROR_DATA, "its index points past its end");
    }
    return status;
}

typedef struct assembly {
    const pf_whole_shard *shard;
    size_t chunk_bytes;
    pf_byte_decoder decoder;
    pf_bytes unwrapped, chunk;
    pf_file *file;
    pf_shard_range *index;
} assembly;

/* The way from a chunk's elements to their places in the shard. */
static pf_lattice place_of(const pf_whole_shard *shard, size_t number) {
    pf_lattice lattice = {.run = shard->element_size};
    int64_t from_step = (int64_t)shard->element_size, to_step = from_step;
    for (size_t axis = shard->rank; axis--; number /= shard->format.lengths[axis]) {
        int64_t side = (int64_t)shard->chunk_shape[axis];
        pf_lattice_add(&lattice, (pf_lattice_axis){side, from_step, to_step});
        lattice.to += (int64_t)(number % shard->format.lengths[axis]) * side * to_step;
        from_step *= side;
        to_step *= side * (int64_t)shard->format.lengths[axis];
    }
    return lattice;
}

static pinfeed_status assemble(assembly *self, pf_encoded in, uint8_t *out, size_t size,
                               pinfeed_error *error) {
    const pf_whole_shard *shard = self->shard;
    if (shard->outer_chain.count) {
        /* No codec makes its input much larger. */
        size_t most = 2 * size + 16 * index_bytes(&shard->format) + PF_MIB;
        PF_TRY(pf_byte_chain_decode_unsized(&self->decoder, &shard->outer_chain, in, size, most,
                                            &self->unwrapped, error));
        in = (pf_encoded){self->unwrapped.data, self->unwrapped.size, true};
    }
    PF_TRY(pf_file_borrow("", in.bytes, in.size, &self->file, error));
    PF_TRY(pf_shard_read_index(&shard->format, self->file, &self->index, error));
    if (!pf_bytes_reserve(&self->chunk, self->chunk_bytes + PF_BYTE_SLACK))
        return PF_NO_MEMORY(error);
    uint8_t *chunk = self->chunk.data;
    for (size_t i = 0; i < shard->format.chunk_count; i++) {
        pf_shard_range range = self->index[i];
        for (size_t at = 0; pf_is_absent(range) && at < self->chunk_bytes;
             at += shard->element_size)
            memcpy(chunk + at, shard->fill, shard->element_size);
        if (!pf_is_absent(range))
            PF_TRY(pf_byte_chain_decode(&self->decoder, shard->chain, UINT32_MAX,
                                        in.bytes + range.offset, range.size, chunk,
                                        self->chunk_bytes, error));
        pf_lattice lattice = place_of(shard, i);
        pf_lattice_copy(&lattice, chunk, out);
    }
    return PINFEED_OK;
}

static pinfeed_status decode(const pf_byte_job *job, size_t *size, pinfeed_error *error) {
    const pf_whole_shard *shard = job->details;
    assembly self = {.shard = shard, .chunk_bytes = shard->element_size};
    for (size_t axis = 0; axis < shard->rank; axis++)
        self.chunk_bytes *= shard->chunk_shape[axis];
    *size = self.chunk_bytes * shard->format.chunk_count;
    if (*size > job->capacity)
        return PF_FAIL(error, PINFEED_ERROR_DATA, "it has the wrong size");
    pinfeed_status status =
        assemble(&self, (pf_encoded){job->in, job->in_size, true}, job->out, *size, error);
    pf_byte_decoder_free(&self.decoder);
    pf_file_release(self.file);
    free(self.unwrapped.data);
    free(self.chunk.data);
    free(self.index);
    return status;
}

const pf_byte_codec pf_whole_shard_codec = {.name = "sharding_indexed", .decode = decode};
