/* A profile of AWS's two files, ~/.aws/credentials and ~/.aws/config. */
#ifndef PF_STORAGE_S3_PROFILE_H
#define PF_STORAGE_S3_PROFILE_H

#include "base/bytes.h"
#include "storage/remote/url.h"

typedef struct pf_aws_profile {
    const char *name;
    pf_bytes credentials, config; /* the files' text */
} pf_aws_profile;

/* `name` is borrowed. With NULL it is the environment's, or the default, which alone may be absent.
 * End the profile even after a failure. */
pinfeed_status pf_aws_profile_load(pf_aws_profile *profile, const char *name, pinfeed_error *error);
void pf_aws_profile_end(pf_aws_profile *profile);

/* These give an empty span for what is not set. */
pf_span pf_aws_profile_get(const pf_aws_profile *profile, const char *key);
/* What is nested under "s3 =", in the profile or in its section of services. */
pf_span pf_aws_profile_get_for_s3(const pf_aws_profile *profile, const char *key);

/* Reads up to a megabyte. A file that is not there is empty. */
pinfeed_status pf_read_small_file(const char *path, pf_bytes *text, pinfeed_error *error);

#endif
