#include "source/traffic.h"

#include "source/combine.h"
#include "storage/fetcher.h"

#include <stdlib.h>

pinfeed_status pf_source_note_storage(pinfeed_source *source, pf_storage *storage,
                                      pinfeed_error *error) {
    if (!storage->fetcher)
        return PINFEED_OK;
    if (!pf_bytes_append(&source->remotes, &storage, sizeof storage))
        return PF_NO_MEMORY(error);
    pf_storage_retain(storage);
    return PINFEED_OK;
}

static bool fails_to_collect(const pinfeed_source *part, const void *all) {
    return part->remotes.size &&
           !pf_bytes_append((pf_bytes *)all, part->remotes.data, part->remotes.size);
}

static int compare_pointers(const void *a, const void *b) {
    return memcmp(a, b, sizeof(pf_storage *));
}

pinfeed_status pf_source_traffic(const pinfeed_source *source, uint64_t *bytes,
                                 pinfeed_error *error) {
    pf_bytes all = {0};
    bool failed = source->traits.hints == PF_HINTS_ALWAYS &&
                  pf_source_has_part(source, fails_to_collect, &all);
    pf_storage **storages = all.data;
    size_t count = all.size / sizeof *storages;
    if (count)
        qsort(all.data, count, sizeof *storages, compare_pointers);
    *bytes = 0;
    for (size_t i = 0; i < count; i++) /* a part may be there twice, as two subsets */
        if (!i || storages[i] != storages[i - 1])
            *bytes += pf_fetcher_traffic(storages[i]->fetcher);
    free(all.data);
    return failed ? PF_NO_MEMORY(error) : PINFEED_OK;
}
