#include "api/registry.h"

#include "base/sized.h"
#include "codec/image.h"
#include "tables.h"

#include <stdlib.h>

#define DECLARE_STORAGE(name) extern const pinfeed_storage pf_##name##_storage;
#define DECLARE_FORMAT(name) extern const pf_format pf_##name##_format;
#define DECLARE_OP(name) extern const pf_op pf_##name##_op;
PF_EACH_STORAGE(DECLARE_STORAGE)
PF_EACH_FORMAT(DECLARE_FORMAT)
PF_EACH_OP(DECLARE_OP)

#define STORAGE(name) &pf_##name##_storage,
#define FORMAT(name) &pf_##name##_format,
#define OP(name) &pf_##name##_op,
static const void *const own_storages[] = {PF_EACH_STORAGE(STORAGE)};
static const void *const own_formats[] = {PF_EACH_FORMAT(FORMAT)};
static const pf_op *const ops[] = {PF_EACH_OP(OP)};

typedef struct added {
    const void *entry;
    struct added *next;
} added;

static added *_Atomic added_storages, *_Atomic added_formats, *_Atomic added_ops;

static const void *entry_at(const added *node, const void *const *own, size_t own_count,
                            size_t index) {
    for (; node; node = node->next)
        if (index-- == 0)
            return node->entry;
    return index < own_count ? own[index] : NULL;
}

static pinfeed_status add(added *_Atomic *list, const void *entry, pinfeed_error *error) {
    added *node = malloc(sizeof *node);
    if (!node)
        return PF_NO_MEMORY(error);
    *node = (added){entry, *list};
    while (!atomic_compare_exchange_weak(list, &node->next, node))
        ;
    return PINFEED_OK;
}

const pinfeed_storage *pf_storage_at(size_t index) {
    return entry_at(added_storages, own_storages, PF_COUNT(own_storages), index);
}

const pf_format *pf_format_at(size_t index) {
    return entry_at(added_formats, own_formats, PF_COUNT(own_formats), index);
}

const pf_op *pf_op_at(size_t index) {
    return index < PF_COUNT(ops) ? ops[index] : entry_at(added_ops, NULL, 0, index - PF_COUNT(ops));
}

pinfeed_status pf_add_op(const pf_op *op, pinfeed_error *error) {
    return add(&added_ops, op, error);
}

pinfeed_status pf_add_storage(const pinfeed_storage *storage, pinfeed_error *error) {
    return add(&added_storages, storage, error);
}

pinfeed_status pf_add_format(const pf_format *format, pinfeed_error *error) {
    return add(&added_formats, format, error);
}

static pinfeed_status add_options(pinfeed_settings *settings, const pinfeed_option *options,
                                  size_t count, pinfeed_error *error) {
    for (size_t i = 0; i < count; i++) {
        const pinfeed_option *option = pf_sized_at(options, i);
        if (!pinfeed_settings_find(settings, option->name))
            PF_TRY(pinfeed_settings_add_option(settings, option, error));
    }
    return PINFEED_OK;
}

pinfeed_status pf_add_seam_options(pinfeed_settings *settings, pinfeed_error *error) {
    const pinfeed_storage *storage;
    const pf_format *format;
    const pf_image_codec *codec;
    for (size_t i = 0; (storage = pf_storage_at(i)); i++)
        PF_TRY(add_options(settings, storage->options, storage->option_count, error));
    for (size_t i = 0; (format = pf_format_at(i)); i++)
        PF_TRY(add_options(settings, format->options, format->option_count, error));
    for (size_t i = 0; (codec = pf_image_codec_at(i)); i++)
        PF_TRY(add_options(settings, codec->options, codec->option_count, error));
    return PINFEED_OK;
}
