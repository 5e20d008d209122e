#include "storage/remote/connection.h"

#ifdef PF_HAVE_CURL

#include "base/progress.h"
#include "base/random.h"
#include "base/system.h"
#include "base/thread.h"
#include "base/util.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <dirent.h>
#include <dlfcn.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#undef curl_easy_setopt
#undef curl_easy_getinfo
#undef curl_multi_setopt

#define REDIAL_STEP (30 * PF_MILLISECOND)
#define LONG_WAIT (300 * PF_MILLISECOND)

enum { POLL_MS = 50, RECEIVE_BYTES = 256 << 10 };
/* A body that nobody wants is read to its end if it is short, which saves the connection. */
enum { MOST_DRAINED = 64 << 10 };
/* CURLOPT_QUICK_EXIT, since 7.87: do not wait for a name's look-up that was cancelled. */
enum { OPTION_QUICK_EXIT = 322 };

/* clang-format off */
#define EACH_CALL(X) \
    X(global_init) X(version_info) X(easy_init) X(easy_cleanup) X(easy_setopt) X(easy_getinfo) \
    X(easy_strerror) X(multi_init) X(multi_setopt) X(multi_cleanup) X(multi_add_handle) \
    X(multi_remove_handle) X(multi_perform) X(multi_poll) X(multi_info_read) X(slist_append) \
    X(slist_free_all)
/* clang-format on */

#define DECLARE(name) __typeof__(curl_##name) *(name);
static struct {
    EACH_CALL(DECLARE)
    bool is_ready;
    const char *system_file, *system_folder; /* of certificates */
} curl;

struct pf_connection {
    CURL *easy;
    CURLM *multi; /* holds the sockets, and lets a wait be short */

    const pf_http_request *request;
    pf_response *response;
    uint64_t heard_at;
    curl_socket_t dialled; /* the latest new socket, */
    uint64_t redial_at;    /* and when to see whether it has connected; or 0 */
    uint64_t redials;
    bool is_new; /* this exchange has dialled */
    size_t unwanted;
    bool lacks_memory;
    char detail[CURL_ERROR_SIZE];
};

#ifdef PF_LINKS_CURL
#define FIND(name) curl.name = curl_##name;
static pinfeed_status find_calls(pinfeed_error *error) {
    (void)error;
    EACH_CALL(FIND)
    return PINFEED_OK;
}
#else
#define FIND(name)                                                                                 \
    is_complete = is_complete && (*(void **)&curl.name = dlsym(library, "curl_" #name));
static pinfeed_status find_calls(pinfeed_error *error) {
    void *library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
    library = library ? library : dlopen("libcurl-gnutls.so.4", RTLD_NOW | RTLD_LOCAL);
    bool is_complete = library;
    EACH_CALL(FIND)
    return is_complete
               ? PINFEED_OK
               : PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                         "URLs need libcurl 7.66 or later; install libcurl4 (%s)", dlerror());
}
#endif

static bool has_hashed_certificates(const char *folder) {
    DIR *listing = opendir(folder);
    const struct dirent *entry = NULL;
    while (listing && (entry = readdir(listing)) &&
           !(strlen(entry->d_name) == 10 && !strcmp(entry->d_name + 8, ".0")))
        ;
    if (listing)
        closedir(listing);
    return entry;
}

/* libcurl knows only the paths of the system that built it. OpenSSL takes from a folder just the
 * certificate that it needs, but parses all of a file for each connection. */
static void find_system_certificates(void) {
    static const char *const files[] = {"/etc/ssl/certs/ca-certificates.crt",
                                        "/etc/pki/tls/certs/ca-bundle.crt",
                                        "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};
    const char *tls = curl.version_info(CURLVERSION_NOW)->ssl_version;
    if (tls && !strncmp(tls, "OpenSSL", 7) && has_hashed_certificates("/etc/ssl/certs"))
        curl.system_folder = "/etc/ssl/certs";
    for (size_t i = 0; i < PF_COUNT(files) && !curl.system_folder && !curl.system_file; i++)
        curl.system_file = access(files[i], R_OK) == 0 ? files[i] : NULL;
}

static pinfeed_status load(pinfeed_error *error) {
    PF_TRY(find_calls(error));
    if (curl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return PF_FAIL(error, PINFEED_ERROR_SYSTEM, "libcurl cannot start");
    find_system_certificates();
    curl.is_ready = true;
    return PINFEED_OK;
}

static size_t take_header(char *line, size_t one, size_t size, void *user) {
    pf_connection *self = user;
    self->heard_at = pf_now();
    pf_response_read_header(self->response, (pf_span){line, size});
    return one * size;
}

static size_t take_body(char *bytes, size_t one, size_t size, void *user) {
    pf_connection *self = user;
    pf_response *response = self->response;
    pf_bytes *body = self->request->body;
    size_t kept = 0;
    self->heard_at = pf_now();
    if (!pf_response_succeeded(response)) {
        if (self->unwanted < sizeof response->excerpt - 1)
            memcpy(response->excerpt + self->unwanted, bytes,
                   PF_MIN(size, sizeof response->excerpt - 1 - self->unwanted));
    } else if (body) {
        kept = PF_MIN(size, self->request->most - body->size);
        uint64_t expected = response->length == PF_UNTOLD ? 0 : response->length;
        self->lacks_memory =
            kept && !(pf_bytes_reserve(body, PF_MIN(expected, self->request->most)) &&
                      pf_bytes_append(body, bytes, kept));
    }
    self->unwanted += size - kept;
    response->is_cut = self->unwanted;
    return self->lacks_memory || self->unwanted > MOST_DRAINED ? 0 : one * size;
}

static curl_socket_t open_socket(void *user, curlsocktype purpose, struct curl_sockaddr *address) {
    (void)purpose;
    pf_connection *self = user;
    uint64_t wait = 2 * self->request->round_trip + REDIAL_STEP * (self->redials + 1);
    pf_random random = {pf_now() ^ (uintptr_t)self};
    self->redial_at = pf_now() + wait + pf_random_below(&random, wait);
    self->is_new = true;
    self->dialled = socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
    return self->dialled;
}

/* A server with a short queue, such as Python's, drops the connections that do not fit. The kernel
 * would try all of those again in the same instant, after seconds, and again few would fit. */
static bool should_redial(pf_connection *self) {
    if (!self->redial_at || pf_now() < self->redial_at)
        return false;
    self->redial_at = 0;
    struct tcp_info tcp;
    socklen_t size = sizeof tcp;
    return !self->response->pending_code &&
           !getsockopt(self->dialled, IPPROTO_TCP, TCP_INFO, &tcp, &size) &&
           tcp.tcpi_state == TCP_SYN_SENT;
}

#define SET(option, value) (curl.easy_setopt(self->easy, option, value) != CURLE_OUT_OF_MEMORY)

static bool set_up(pf_connection *self) {
    curl.multi_setopt(self->multi, CURLMOPT_MAXCONNECTS, 2L); /* a server, and where it redirects */
    /* Each thread has its own connection, so HTTP/2 would have nothing to share. */
    return SET(CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) && SET(CURLOPT_NOSIGNAL, 1L) &&
           SET((CURLoption)OPTION_QUICK_EXIT, 1L) && SET(CURLOPT_TCP_KEEPALIVE, 1L) &&
           SET(CURLOPT_BUFFERSIZE, (long)RECEIVE_BYTES) && SET(CURLOPT_PATH_AS_IS, 1L) &&
           SET(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L) &&
           SET(CURLOPT_USERAGENT, "pinfeed/" PF_VERSION) &&
           SET(CURLOPT_ERRORBUFFER, self->detail) && SET(CURLOPT_OPENSOCKETFUNCTION, open_socket) &&
           SET(CURLOPT_OPENSOCKETDATA, self) && SET(CURLOPT_HEADERFUNCTION, take_header) &&
           SET(CURLOPT_HEADERDATA, self) && SET(CURLOPT_WRITEFUNCTION, take_body) &&
           SET(CURLOPT_WRITEDATA, self);
}

pinfeed_status pf_connection_create(pf_connection **out, pinfeed_error *error) {
    pf_lock_library(PF_LOCK_REMOTE);
    pinfeed_status status = curl.is_ready ? PINFEED_OK : load(error);
    pf_unlock_library(PF_LOCK_REMOTE);
    PF_TRY(status);
    pf_connection *self = calloc(1, sizeof *self);
    if (!self || !(self->easy = curl.easy_init()) || !(self->multi = curl.multi_init()) ||
        !set_up(self)) {
        pf_connection_destroy(self);
        return PF_NO_MEMORY(error);
    }
    *out = self;
    return PINFEED_OK;
}

void pf_connection_destroy(pf_connection *connection) {
    if (!connection)
        return;
    curl.easy_cleanup(connection->easy);
    if (connection->multi)
        curl.multi_cleanup(connection->multi);
    free(connection);
}

static bool set_certificates(pf_connection *self, const char *file) {
    static const char *const names[] = {"CURL_CA_BUNDLE", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"};
    for (size_t i = 0; i < PF_COUNT(names) && !file; i++)
        file = pf_variable(names[i]);
    const char *folder = pf_variable("SSL_CERT_DIR");
    if (!file && !folder) {
        file = curl.system_file;
        folder = curl.system_folder;
    }
    return (!file && !folder) || (SET(CURLOPT_CAINFO, file) && SET(CURLOPT_CAPATH, folder));
}

static bool set_user(pf_connection *self, pf_span user) {
    pf_string part;
    bool is_given = user.length;
    pf_url_unescape(pf_string_clear(&part), pf_span_cut(&user, ':'), false);
    if (!SET(CURLOPT_USERNAME, is_given ? part.text : NULL))
        return false;
    pf_url_unescape(pf_string_clear(&part), user, false);
    return SET(CURLOPT_PASSWORD, is_given ? part.text : NULL);
}

static bool list_headers(const pf_string *headers, struct curl_slist **list) {
    pf_string line;
    for (pf_span rest = {headers->text, headers->length}; rest.length;) {
        pf_span header = pf_span_cut(&rest, '\n');
        pf_string_add(pf_string_clear(&line), "%.*s", PF_SPAN(header));
        struct curl_slist *longer = curl.slist_append(*list, line.text);
        if (!longer)
            return false;
        *list = longer;
    }
    return true;
}

static bool set_request(pf_connection *self, const pf_http_request *request,
                        struct curl_slist **list) {
    bool is_head = request->method && !strcmp(request->method, "HEAD");
    bool uses_netrc = request->uses_netrc && !request->user.length;
    return list_headers(&request->headers, list) && SET(CURLOPT_HTTPHEADER, *list) &&
           SET(CURLOPT_URL, request->url.text) &&
           SET(is_head ? CURLOPT_NOBODY : CURLOPT_HTTPGET, 1L) &&
           SET(CURLOPT_CUSTOMREQUEST, is_head ? NULL : request->method) &&
           SET(CURLOPT_NOPROXY, request->avoids_proxies ? "*" : NULL) &&
           SET(CURLOPT_NETRC, (long)(uses_netrc ? CURL_NETRC_OPTIONAL : CURL_NETRC_IGNORED)) &&
           SET(CURLOPT_NETRC_FILE, pf_variable("NETRC")) &&
           set_user(self, pf_span_of(request->user.text)) &&
           set_certificates(self, request->certificates);
}

/* libcurl's details name the host and the system's error. Those of other codes may quote the URL.
 */
static pf_outcome explain(const pf_connection *self, CURLcode code, pinfeed_error *error) {
    const char *detail = *self->detail ? self->detail : curl.easy_strerror(code);
    switch (code) {
    case CURLE_OUT_OF_MEMORY: (void)PF_NO_MEMORY(error); return PF_GIVEN_UP;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        pf_error_set(error, PINFEED_ERROR_IO,
                     "the server's certificate is not trusted (%s); set SSL_CERT_FILE to the "
                     "certificate of its authority",
                     detail);
        return PF_GIVEN_UP;
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
        pf_error_set(error, PINFEED_ERROR_IO, "the server cannot be reached (%s)", detail);
        return PF_UNREACHED;
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_OPERATION_TIMEDOUT:
        pf_error_set(error, PINFEED_ERROR_IO, "the connection broke (%s)", detail);
        return PF_BROKEN;
    default:
        pf_error_set(error, PINFEED_ERROR_IO, "the request failed (%s)", curl.easy_strerror(code));
        return PF_GIVEN_UP;
    }
}

static pf_outcome finish(pf_connection *self, pinfeed_error *error) {
    int left;
    const CURLMsg *message = curl.multi_info_read(self->multi, &left);
    CURLcode code = message && !self->lacks_memory ? message->data.result : CURLE_OUT_OF_MEMORY;
    if (code == CURLE_WRITE_ERROR && self->response->is_cut)
        return PF_ANSWERED;
    if (code == CURLE_OK && !self->response->code) /* the headers never ended */
        code = CURLE_GOT_NOTHING;
    return code == CURLE_OK ? PF_ANSWERED : explain(self, code, error);
}

/* Waits a little, or begins again. False when out of memory. */
static bool carry_on(pf_connection *self) {
    if (should_redial(self)) {
        self->redials++;
        curl.multi_remove_handle(self->multi, self->easy);
        return curl.multi_add_handle(self->multi, self->easy) == CURLM_OK;
    }
    uint64_t now = pf_now();
    if (self->is_new && !self->response->pending_code &&
        now - self->heard_at > 2 * self->request->round_trip + LONG_WAIT)
        self->request->make_way();
    uint64_t ms =
        self->redial_at > now ? pf_divide_up(self->redial_at - now, PF_MILLISECOND) : POLL_MS;
    return curl.multi_poll(self->multi, NULL, 0, (int)PF_MIN(ms, POLL_MS), NULL) == CURLM_OK;
}

static pf_outcome drive(pf_connection *self, uint64_t patience, pinfeed_error *error) {
    for (int running; curl.multi_perform(self->multi, &running) == CURLM_OK;) {
        if (!running)
            return finish(self, error);
        if (pf_now() - self->heard_at > patience) {
            pf_error_set(error, PINFEED_ERROR_IO,
                         "the server sent nothing for %g s, which is the `remote_timeout`",
                         (double)patience / PF_SECOND);
            return PF_BROKEN;
        }
        if (pf_wait_check(error) != PINFEED_OK)
            return PF_GIVEN_UP;
        if (!carry_on(self))
            break;
    }
    return explain(self, CURLE_OUT_OF_MEMORY, error);
}

pf_outcome pf_connection_exchange(pf_connection *connection, const pf_http_request *request,
                                  uint64_t patience, pf_response *response, pinfeed_error *error) {
    pf_connection *self = connection;
    *self = (pf_connection){self->easy, self->multi, request, response, .heard_at = pf_now()};
    pf_response_clear(response);
    if (request->body)
        request->body->size = 0;
    struct curl_slist *headers = NULL;
    pf_outcome outcome = set_request(self, request, &headers) &&
                                 curl.multi_add_handle(self->multi, self->easy) == CURLM_OK
                             ? drive(self, patience, error)
                             : explain(self, CURLE_OUT_OF_MEMORY, error);
    curl.multi_remove_handle(self->multi, self->easy);
    curl.slist_free_all(headers);
    return outcome;
}

const char *pf_connection_location(pf_connection *connection) {
    char *location = NULL;
    curl.easy_getinfo(connection->easy, CURLINFO_REDIRECT_URL, &location);
    return location;
}

#else

pinfeed_status pf_connection_create(pf_connection **out, pinfeed_error *error) {
    (void)out;
    return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                   "this build cannot read URLs; install libcurl4-openssl-dev, and build it again");
}

void pf_connection_destroy(pf_connection *connection) {
    (void)connection;
}

pf_outcome pf_connection_exchange(pf_connection *connection, const pf_http_request *request,
                                  uint64_t patience, pf_response *response, pinfeed_error *error) {
    (void)request, (void)patience, (void)response;
    pf_connection_create(&connection, error);
    return PF_GIVEN_UP;
}

const char *pf_connection_location(pf_connection *connection) {
    (void)connection;
    return NULL;
}

#endif
