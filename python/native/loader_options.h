/* Creates a loader from the keyword arguments of _native.Loader. */
#ifndef PF_PYTHON_LOADER_OPTIONS_H
#define PF_PYTHON_LOADER_OPTIONS_H

#include "native.h"

/* Notices are appended to the list `notices`. Returns NULL with an exception set. */
pinfeed_loader *pf_create_loader(pinfeed_source *source, PyObject *notices, PyObject *names);

#endif
