#include "source/source.h"

#include "source/fields.h"

pinfeed_source *pinfeed_source_retain(pinfeed_source *source) {
    if (source)
        atomic_fetch_add(&source->references, 1);
    return source;
}

void pinfeed_source_release(pinfeed_source *source) {
    if (source && atomic_fetch_sub(&source->references, 1) == 1)
        source->ops->destroy(source);
}

int64_t pinfeed_source_length(const pinfeed_source *source) {
    return source ? source->length : 0;
}

const char *pinfeed_source_format(const pinfeed_source *source) {
    return source ? source->format : NULL;
}

size_t pinfeed_source_field_count(const pinfeed_source *source) {
    return source ? source->field_count : 0;
}

const pinfeed_field *pinfeed_source_field(const pinfeed_source *source, size_t index) {
    return source && index < source->field_count ? &source->fields[index] : NULL;
}

const pinfeed_field *pinfeed_source_find_field(const pinfeed_source *source, const char *name) {
    return source && name ? pinfeed_source_field(source, pf_field_position(source, name)) : NULL;
}
