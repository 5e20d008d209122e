#include "container/hdf5/filters.h"

#include "base/util.h"

/* Many filters follow their name with "; see" and an address. */
static void keep_name(pf_h5_cursor stored, char *name, size_t room) {
    size_t at = 0;
    for (; at < PF_MIN(stored.left, room - 1) && stored.at[at] && stored.at[at] != ';'; at++)
        name[at] = (char)stored.at[at];
    name[at] = '\0';
}

pinfeed_status pf_h5_parse_filters(pf_h5_cursor message, pf_h5_filters *filters,
                                   pinfeed_error *error) {
    pf_h5_cursor *in = &message;
    bool is_old = pf_h5_number(in, 1) == 1;
    size_t count = pf_h5_number(in, 1);
    if (count > PF_MOST_BYTE_STEPS)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "it has more than %d filters" PF_H5_REWRITE, PF_MOST_BYTE_STEPS);
    pf_h5_skip(in, is_old ? 6 : 0);
    filters->chain.count = count;
    for (size_t i = 0; i < count; i++) {
        uint16_t number = filters->numbers[i] = (uint16_t)pf_h5_number(in, 2);
        size_t name_size = is_old || number >= 256 ? pf_h5_number(in, 2) : 0;
        pf_h5_skip(in, 2);
        size_t values = pf_h5_number(in, 2);
        keep_name(pf_h5_part(in, name_size), filters->names[i], sizeof filters->names[i]);
        pf_h5_cursor parameters = pf_h5_part(in, 4 * (is_old ? pf_round_up(values, 2) : values));
        filters->chain.steps[i].codec = pf_byte_codec_of_hdf5_filter(number);
        filters->chain.steps[i].parameter = (uint32_t)pf_h5_number(&parameters, 4);
    }
    return in->overrun ? PF_H5_DAMAGED(error, "list of filters") : PINFEED_OK;
}

static const char *filter_name(uint16_t number, const char *stored) {
    switch (number) {
    case 4: return "szip";
    case 5: return "nbit";
    case 6: return "scaleoffset";
    case 307: return "bzip2";
    case 32008: return "bitshuffle";
    case 32013: return "zfp";
    case 32026: return "blosc2";
    default: return *stored ? stored : "unknown";
    }
}

pinfeed_status pf_h5_filter_steps(const pf_h5_filters *filters, uint32_t skipped, uint32_t *steps,
                                  pinfeed_error *error) {
    *steps = ~skipped & ((1u << filters->chain.count) - 1);
    for (size_t i = 0; i < filters->chain.count; i++) {
        const pf_byte_codec *codec = filters->chain.steps[i].codec;
        if (*steps >> i & 1 && !codec)
            return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                           "it needs HDF5 filter %d (%s), which pinfeed lacks; write the file "
                           "again with gzip, lzf, zstd, Blosc, LZ4 or no compression",
                           filters->numbers[i],
                           filter_name(filters->numbers[i], filters->names[i]));
        if (*steps >> i & 1 && !codec->decode)
            return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                           "this build lacks the %s filter; install %s and build again",
                           codec->name, codec->package);
    }
    return PINFEED_OK;
}
