/* Linked to libhdf5 only so that soname.py can see which library that means. */
#include <hdf5.h>

herr_t (*const pf_hdf5_probe)(void) = H5open;
