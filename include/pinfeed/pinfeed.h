/* pinfeed: training batches from files to accelerators.
 *
 * This header brings in everything but <pinfeed/opencl.h> and <pinfeed/backend.h>. */
#ifndef PINFEED_PINFEED_H
#define PINFEED_PINFEED_H

#include <pinfeed/batch.h>
#include <pinfeed/cache.h>
#include <pinfeed/core.h>
#include <pinfeed/device.h>
#include <pinfeed/format.h>
#include <pinfeed/formats.h>
#include <pinfeed/loader.h>
#include <pinfeed/ops.h>
#include <pinfeed/options.h>
#include <pinfeed/order.h>
#include <pinfeed/overwrite.h>
#include <pinfeed/source.h>
#include <pinfeed/state.h>
#include <pinfeed/stats.h>
#include <pinfeed/storage.h>
#include <pinfeed/table.h>
#include <pinfeed/transform.h>

#endif
