/* Checking that writing a file destroys nothing. */
#ifndef PINFEED_OVERWRITE_H
#define PINFEED_OVERWRITE_H

#include <pinfeed/core.h>
#include <pinfeed/source.h>

/* How the files that pinfeed writes begin. */
#define PINFEED_STATE_SIGNATURE "PINFEEDS"
#define PINFEED_TRACE_SIGNATURE "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{\"ph\":\"M\","

PINFEED_BEGIN_DECLS

/* These pass a path that is new, or is no regular file. They follow links, fail with
 * PINFEED_ERROR_IO, and are safe on any thread. */

/* Fails if the file holds something that does not begin with `signature`. The message says that it
 * is not `kind`, such as "a PNG image". Saving a state and writing a trace check this themselves;
 * call it to learn of a wrong path before the work is done. */
PINFEED_API pinfeed_status pinfeed_check_file_kind(const char *path, const char *signature,
                                                   const char *kind, pinfeed_error *error);
/* Fails if the source reads the file, by whatever name, or if the file holds something and lies in
 * a folder that was an input. It may look up every image of a folder or list. */
PINFEED_API pinfeed_status pinfeed_check_not_input(const char *path, const pinfeed_source *source,
                                                   pinfeed_error *error);

PINFEED_END_DECLS

#endif
