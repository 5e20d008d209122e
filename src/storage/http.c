#include "storage/remote/web.h"

const pinfeed_storage pf_http_storage = PF_WEB_STORAGE("http");
