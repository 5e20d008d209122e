#include "container/chunked/scratch.h"

#include "base/util.h"

#include <stdlib.h>

pf_chunk_scratch *pf_chunk_scratch_create(size_t lane_count) {
    pf_chunk_scratch *scratch = calloc(1, sizeof *scratch + lane_count * sizeof *scratch->lanes);
    if (scratch)
        scratch->lane_count = lane_count;
    return scratch;
}

void pf_chunk_scratch_destroy(pf_chunk_scratch *scratch) {
    if (!scratch)
        return;
    for (size_t i = 0; i < scratch->lane_count; i++)
        free(scratch->lanes[i].bytes.data);
    pf_byte_decoder_free(&scratch->decoder);
    free(scratch->stored.data);
    free(scratch->packed.data);
    free(scratch);
}

bool pf_scratch_needs_add(pf_scratch_needs *needs, const pf_chunked_array *array, size_t lane) {
    while (needs->lanes.size <= lane * sizeof(size_t))
        if (!pf_bytes_append(&needs->lanes, &(size_t){0}, sizeof(size_t)))
            return false;
    size_t size = array->chunk_bytes + PF_BYTE_SLACK, *before = (size_t *)needs->lanes.data + lane;
    if (size > *before) {
        needs->all_lanes += size - *before;
        *before = size;
    }
    needs->packed = PF_MAX(needs->packed, pf_worthwhile_packing(array->chunk_bytes));
    if (pf_byte_chain_writers(&array->chain, UINT32_MAX) > 1)
        needs->spare = PF_MAX(needs->spare, size);
    needs->stored = PF_MAX(needs->stored, array->largest_stored);
    return true;
}

uint64_t pf_scratch_bytes(const pf_scratch_needs *needs, bool into_lanes) {
    return needs->stored + needs->spare + (into_lanes ? needs->packed + needs->all_lanes : 0);
}
