/* HDF5 files: AnnData's, netCDF-4's and plain ones. */
#include "base/util.h"
#include "container/hdf5/superblock.h"
#include "formats/array_tree/open.h"
#include "formats/array_tree/options.h"

#include <string.h>

static bool recognises(const pf_input *input) {
    pf_h5_file file;
    pinfeed_error error;
    if (input->head_size >= 8 && memcmp(input->head, PF_H5_SIGNATURE, 8) == 0)
        return true;
    /* It may begin with a user block. */
    return input->file && pf_h5_find_superblock(input->file, &file, &error) == PINFEED_OK;
}

/* The superblock has the address of the file's end. Only its usual form is looked at. */
static pinfeed_status claimed_size(const pf_input *input, uint64_t *size, pinfeed_error *error) {
    (void)error;
    static const struct {
        uint8_t address_size_at, end_at;
    } versions[] = {{13, 40}, {13, 44}, {9, 28}, {9, 28}};
    const uint8_t *head = input->head;
    if (input->head_size >= 52 && memcmp(head, PF_H5_SIGNATURE, 8) == 0 &&
        head[8] < PF_COUNT(versions) && head[versions[head[8]].address_size_at] == sizeof *size)
        memcpy(size, head + versions[head[8]].end_at, sizeof *size);
    return PINFEED_OK;
}

const pf_format pf_h5ad_format = {.name = "h5ad",
                                  .recognises = recognises,
                                  .open = pf_cells_open,
                                  .spell_out = pf_cells_spell_out,
                                  .list_members = pf_cells_list_members,
                                  .claimed_size = claimed_size,
                                  .opens_many = true,
                                  .options = pf_cell_schema,
                                  .option_count = PF_CELL_OPTION_COUNT};
