/* What a field of text must hold. */
#ifndef PF_BASE_UTF8_H
#define PF_BASE_UTF8_H

#include "base/error.h"

/* PINFEED_ERROR_DATA gives the first byte that is wrong. */
pinfeed_status pf_check_utf8(const uint8_t *bytes, size_t size, pinfeed_error *error);
/* Writes up to four bytes, and returns their end. */
char *pf_put_utf8(char *out, uint32_t code);

#endif
