/* A folder of JPEGs that is made in memory, for a check to open. */
#ifndef CLI_DOCTOR_JPEG_FOLDER_H
#define CLI_DOCTOR_JPEG_FOLDER_H

#include "probe.h"

enum { JPEG_FOLDER_FILES = 8 };

/* Grey and each sampling, with restart markers and without, of about this size. It replaces the
 * files of any folder before. NULL if the build cannot write JPEG. */
pinfeed_source *jpeg_folder_open(probe *p, unsigned width, unsigned height, const char *op);

#endif
