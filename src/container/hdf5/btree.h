/* Visits every record of one of HDF5's B-trees. A tree with a cycle in it is damaged, not endless.
 */
#ifndef PF_CONTAINER_HDF5_BTREE_H
#define PF_CONTAINER_HDF5_BTREE_H

#include "container/hdf5/bytes.h"

/* The record's bytes last for the call. A failure ends the walk. */
typedef pinfeed_status pf_h5_visitor(void *user, pf_h5_cursor record, pinfeed_error *error);

typedef enum pf_h5_btree_1_kind { PF_H5_TREE_OF_NAMES, PF_H5_TREE_OF_CHUNKS } pf_h5_btree_1_kind;

/* In version 1, a record is a key and then an address. */
pinfeed_status pf_h5_walk_btree_1(const pf_h5_file *file, uint64_t address, pf_h5_btree_1_kind kind,
                                  size_t key_size, pf_h5_visitor *visit, void *user,
                                  pinfeed_error *error);
/* In version 2, the tree gives the size of its records. They come in no particular order. */
pinfeed_status pf_h5_walk_btree_2(const pf_h5_file *file, uint64_t address, pf_h5_visitor *visit,
                                  void *user, pinfeed_error *error);

#endif
