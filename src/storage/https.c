#include "storage/remote/web.h"

const pinfeed_storage pf_https_storage = PF_WEB_STORAGE("https");
