#include "api/foreign.h"

#include "base/util.h"

#define SIGNATURE(text) text, sizeof(text) - 1
#define WEB_PAGE "a web page; give the URL of the data itself, and end a folder's with a slash"
#define CLASSIC_NETCDF "classic netCDF-3, which is not read; convert it with nccopy -k nc4"

static const struct {
    const char *signature;
    size_t size;
    const char *advice;
} foreign[] = {
    {SIGNATURE("\x80\x02"), "a pickle, which is never loaded; save its arrays with numpy.save"},
    {SIGNATURE("\x80\x03"), "a pickle, which is never loaded; save its arrays with numpy.save"},
    {SIGNATURE("\x80\x04"), "a pickle, which is never loaded; save its arrays with numpy.save"},
    {SIGNATURE("\x80\x05"), "a pickle, which is never loaded; save its arrays with numpy.save"},
    {SIGNATURE("\x1f\x8b"), "gzipped twice, or damaged; inflate it with gunzip first"},
    {SIGNATURE("BZh"), "compressed with bzip2; decompress it first"},
    {SIGNATURE("\xfd\x37zXZ"), "compressed with xz; decompress it first"},
    {SIGNATURE("\x28\xb5\x2f\xfd"), "compressed with zstd; decompress it first"},
    {SIGNATURE("CDF\x01"), CLASSIC_NETCDF},
    {SIGNATURE("CDF\x02"), CLASSIC_NETCDF},
    {SIGNATURE("CDF\x05"), CLASSIC_NETCDF},
    {SIGNATURE("\x0e\x03\x13\x01"), "HDF4, which is not read; convert it with h4toh5"},
    {SIGNATURE("<!DOCTYPE"), WEB_PAGE},
    {SIGNATURE("<!doctype"), WEB_PAGE},
    {SIGNATURE("<html"), WEB_PAGE},
    {SIGNATURE("version https://git-lfs"), "a Git LFS pointer; fetch the data with git lfs pull"},
};

void pf_describe_foreign(const pf_input *input, pinfeed_error *error) {
    const char *advice =
        "not in a known format, or its start is damaged or truncated; give an .npy, "
        ".npz, IDX, safetensors, Parquet, Arrow or .h5ad file, a zarr store, or images or sound in "
        "a folder, tar or list. Tokens with no header need `token_dtype` and `seq_len`";
    if (input->head_size == 0)
        advice = "empty; copy or write it again";
    for (size_t i = 0; i < PF_COUNT(foreign); i++)
        if (input->head_size >= foreign[i].size &&
            memcmp(input->head, foreign[i].signature, foreign[i].size) == 0)
            advice = foreign[i].advice;
    pf_error_set(error, PINFEED_ERROR_DATA, "%s is %s", input->path, advice);
}
