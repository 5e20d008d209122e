/* zarr stores, in a folder or a zip archive. They hold what HDF5 files do, and open as those. */
#include "container/zarr/store.h"
#include "container/zip.h"
#include "formats/array_tree/open.h"
#include "formats/array_tree/options.h"

/* So that the directory of an .npz is not read twice. */
static bool begins_with_npy(const pf_input *input) {
    enum { NAME_SIZE_AT = 26, NAME_AT = 30 };
    size_t size = input->head_size > NAME_AT ? pf_load_little(input->head + NAME_SIZE_AT, 2) : 0;
    return size && NAME_AT + size <= input->head_size &&
           pf_ends_in_one_of(".npy", (const char *)input->head + NAME_AT, size);
}

static bool is_named_so(const char *path) {
    size_t length = strlen(path);
    return pf_ends_in_one_of(".zarr", path, length - (length && path[length - 1] == '/'));
}

static bool recognises(const pf_input *input) {
    /* Release 1.0 took a store with images in it for a folder of images. */
    if (input->file ? !pf_is_zip(input->head, input->head_size) || begins_with_npy(input)
                    : pinfeed_settings_whole(input->settings, "read_as"))
        return false;
    /* Opening then says what is wrong with it. */
    if (!input->file && is_named_so(input->path))
        return true;
    pf_zarr_store *store;
    pinfeed_status status = pf_zarr_store_open(input->storage, input->path, input->file,
                                               PINFEED_IO_AUTO, 0, &store, &(pinfeed_error){0});
    /* A failure that may pass must not send a zipped store to the format npz. */
    bool is_store = status == PINFEED_OK ? pf_zarr_store_has_root(store)
                                         : input->file && status != PINFEED_ERROR_DATA &&
                                               status != PINFEED_ERROR_UNSUPPORTED;
    pf_zarr_store_release(store);
    return is_store;
}

const pf_format pf_zarr_format = {.name = "zarr",
                                  .recognises = recognises,
                                  .open = pf_cells_open,
                                  .spell_out = pf_cells_spell_out,
                                  .list_members = pf_cells_list_members,
                                  .opens_many = true,
                                  .sibling = &pf_h5ad_format,
                                  .options = pf_cell_schema,
                                  .option_count = PF_CELL_OPTION_COUNT};
