#include <pinfeed/core.h>

const char *pinfeed_version(void) {
    return PF_VERSION;
}
