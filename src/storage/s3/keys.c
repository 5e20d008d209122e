#include "storage/s3/keys.h"

#include "base/json_walk.h"
#include "base/progress.h"
#include "base/system.h"
#include "base/util.h"
#include "storage/remote/markup.h"
#include "storage/s3/profile.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_ANSWER_BYTES = 64 << 10, POLL_MS = 50 };

static pf_span variable(const char *name) {
    const char *value = pf_variable(name);
    return pf_span_of(value ? value : "");
}

static pf_span text_of(const pf_bytes *bytes) {
    return pf_span_trim((pf_span){bytes->data ? bytes->data : "", bytes->size});
}

/* A key goes into a header, so a line break in it would begin another. */
static bool copy_key(char *key, size_t capacity, pf_span value) {
    value = pf_span_trim(value);
    for (size_t i = 0; i < value.length; i++)
        if ((unsigned char)value.text[i] < ' ')
            return false;
    if (value.length < capacity)
        *(char *)mempcpy(key, value.text, value.length) = '\0';
    return value.length < capacity;
}

#define COPY_KEY(key, value) copy_key(key, sizeof(key), value)

static pinfeed_status check_keys(const pf_aws_keys *keys, bool were_copied, pinfeed_error *error) {
    if (!were_copied)
        return PF_FAIL(error, PINFEED_ERROR_IO, "a key is too long, or holds a control character");
    return *keys->id && *keys->secret
               ? PINFEED_OK
               : PF_FAIL(error, PINFEED_ERROR_IO, "the key's id or its secret is missing");
}

static pinfeed_status set_keys(pf_aws_keys *keys, pf_span id, pf_span secret, pf_span token,
                               pinfeed_error *error) {
    return check_keys(keys,
                      COPY_KEY(keys->id, id) && COPY_KEY(keys->secret, secret) &&
                          COPY_KEY(keys->token, token),
                      error);
}

pinfeed_status pf_read_aws_keys(pf_span json, pf_aws_keys *keys, pinfeed_error *error) {
    pf_json_walk walk = {.at = json.text, .end = json.text + json.length};
    bool were_copied = true;
    for (pf_json_enter(&walk, '{'); pf_json_next_key(&walk);) {
        if (pf_json_peek(&walk) != '"')
            pf_json_skip(&walk);
        else if (pf_json_text_is(&walk, "AccessKeyId"))
            were_copied &= COPY_KEY(keys->id, pf_span_of(pf_json_string(&walk)));
        else if (pf_json_text_is(&walk, "SecretAccessKey"))
            were_copied &= COPY_KEY(keys->secret, pf_span_of(pf_json_string(&walk)));
        else if (pf_json_text_is(&walk, "SessionToken") || pf_json_text_is(&walk, "Token"))
            were_copied &= COPY_KEY(keys->token, pf_span_of(pf_json_string(&walk)));
        else if (pf_json_text_is(&walk, "Expiration"))
            keys->expires = pf_read_date(pf_span_of(pf_json_string(&walk)));
        else
            pf_json_string(&walk);
    }
    free(walk.text.data);
    if (walk.lacks_memory)
        return PF_NO_MEMORY(error);
    return walk.problem ? PF_FAIL(error, PINFEED_ERROR_IO, "the answer is not a JSON object")
                        : check_keys(keys, were_copied, error);
}

/* A program. */

static pinfeed_status read_output(int pipe, pf_bytes *output, pinfeed_error *error) {
    while (output->size < MOST_ANSWER_BYTES) {
        PF_TRY(pf_wait_check(error));
        if (poll(&(struct pollfd){.fd = pipe, .events = POLLIN}, 1, POLL_MS) <= 0)
            continue;
        char piece[4096];
        ssize_t count = read(pipe, piece, sizeof piece);
        if (count <= 0)
            return PINFEED_OK;
        if (!pf_bytes_append(output, piece, (size_t)count))
            return PF_NO_MEMORY(error);
    }
    return PF_FAIL(error, PINFEED_ERROR_IO, "it writes too much");
}

/* The library's threads block signals, and a child would inherit that. */
static int spawn(const char *command, int output, pid_t *child) {
    char *arguments[] = {"sh", "-c", (char *)command, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    int code = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    code = code ? code : posix_spawn(child, "/bin/sh", &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return code;
}

static pinfeed_status run(pf_span command, pf_bytes *output, pinfeed_error *error) {
    pf_string text;
    pf_string_add(pf_string_clear(&text), "%.*s", PF_SPAN(command));
    int ends[2], ending = 0;
    pid_t child;
    if (pipe2(ends, O_CLOEXEC))
        return PF_FAIL_ERRNO(error, PINFEED_ERROR_SYSTEM, errno, "it cannot start");
    int code = spawn(text.text, ends[1], &child);
    close(ends[1]);
    pinfeed_status status =
        code ? PF_FAIL_ERRNO(error, PINFEED_ERROR_SYSTEM, code, "it cannot start")
             : read_output(ends[0], output, error);
    close(ends[0]);
    if (!code && status != PINFEED_OK)
        kill(child, SIGKILL);
    while (!code && waitpid(child, &ending, 0) < 0 && errno == EINTR)
        ;
    return status == PINFEED_OK && ending ? PF_FAIL(error, PINFEED_ERROR_IO, "it has failed")
                                          : status;
}

/* Services. */

typedef struct question {
    const char *method;
    pf_string url, header;
    bool is_nearby; /* on this machine, or its link */
} question;

static pinfeed_status address(void *user, pf_call *call, pinfeed_error *error) {
    (void)error;
    const question *asked = user;
    call->request.url = asked->url;
    call->request.avoids_proxies = asked->is_nearby;
    call->request.certificates = pf_variable("AWS_CA_BUNDLE");
    pf_string_add(&call->request.headers, "%s", asked->header.text);
    return PINFEED_OK;
}

static pinfeed_status ask(pf_client *client, question *asked, pf_bytes *answer,
                          pinfeed_error *error) {
    static const pf_service service = {.address = address};
    pf_call call;
    pf_call_start(&call, &service, asked, "");
    call.method = asked->method;
    call.body = answer;
    call.most = MOST_ANSWER_BYTES;
    pinfeed_status status = pf_client_call(client, &call, error);
    return status == PINFEED_ERROR_DATA ? error->status = PINFEED_ERROR_IO : status;
}

static pinfeed_status assume_role(const pf_key_search *search, pf_span role, pf_span token_file,
                                  pf_bytes *text, pf_aws_keys *keys, pinfeed_error *error) {
    question asked = {0};
    pf_string_add(&asked.url, "%.*s", PF_SPAN(token_file));
    PF_TRY(pf_read_small_file(asked.url.text, text, error));
    pf_span name = variable("AWS_ROLE_SESSION_NAME");
    pf_string_add(
        pf_string_clear(&asked.url),
        "%s/?Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleArn=", search->token_service);
    pf_url_escape(&asked.url, role, PF_ESCAPE_VALUE);
    pf_string_add(&asked.url, "&RoleSessionName=");
    pf_url_escape(&asked.url, name.length ? name : pf_span_of("pinfeed"), PF_ESCAPE_VALUE);
    pf_string_add(&asked.url, "&WebIdentityToken=");
    pf_url_escape(&asked.url, text_of(text), PF_ESCAPE_VALUE);
    PF_TRY(ask(search->client, &asked, text, error));
    pf_span given = pf_markup_find(text_of(text), "Credentials");
    keys->expires = pf_read_date(pf_markup_find(given, "Expiration"));
    return set_keys(keys, pf_markup_find(given, "AccessKeyId"),
                    pf_markup_find(given, "SecretAccessKey"), pf_markup_find(given, "SessionToken"),
                    error);
}

static pinfeed_status ask_container(pf_client *client, pf_bytes *text, pinfeed_error *error) {
    question asked = {.is_nearby = true};
    const char *relative = pf_variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    const char *token_file = pf_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    pf_string_add(&asked.url, "%s%s", relative ? "http://169.254.170.2" : "",
                  relative ? relative : pf_variable("AWS_CONTAINER_CREDENTIALS_FULL_URI"));
    if (token_file)
        PF_TRY(pf_read_small_file(token_file, text, error));
    pf_span token = token_file ? text_of(text) : variable("AWS_CONTAINER_AUTHORIZATION_TOKEN");
    if (token.length)
        pf_string_add(&asked.header, "Authorization: %.*s\n", PF_SPAN(token));
    return ask(client, &asked, text, error);
}

/* IMDSv2: a token, then the role's name, then its keys. */
static pinfeed_status ask_instance(pf_client *client, pf_bytes *text, pinfeed_error *error) {
    pf_span root = variable("AWS_EC2_METADATA_SERVICE_ENDPOINT");
    root = root.length ? root : pf_span_of("http://169.254.169.254");
    root.length -= root.text[root.length - 1] == '/';
    question asked = {.method = "PUT", .is_nearby = true};
    pf_string_add(&asked.url, "%.*s/latest/api/token", PF_SPAN(root));
    pf_string_add(&asked.header, "X-aws-ec2-metadata-token-ttl-seconds: 60\nContent-Length: 0\n");
    PF_TRY(ask(client, &asked, text, error));

    pf_span token = text_of(text);
    asked.method = NULL;
    pf_string_add(pf_string_clear(&asked.header), "X-aws-ec2-metadata-token: %.*s\n",
                  PF_SPAN(token));
    pf_string_add(pf_string_clear(&asked.url), "%.*s/latest/meta-data/iam/security-credentials/",
                  PF_SPAN(root));
    PF_TRY(ask(client, &asked, text, error));
    pf_url_escape(&asked.url, text_of(text), PF_ESCAPE_TYPED);
    return ask(client, &asked, text, error);
}

/* `text` is room for answers. `place` says where the search has ended. */
static pinfeed_status search_in_turn(const pf_key_search *search, const pf_aws_profile *profile,
                                     pf_bytes *text, pf_aws_keys *keys, const char **place,
                                     pinfeed_error *error) {
    *place = "the environment";
    pf_span id = variable("AWS_ACCESS_KEY_ID"),
            token_file = variable("AWS_WEB_IDENTITY_TOKEN_FILE");
    if (!search->profile && id.length)
        return set_keys(keys, id, variable("AWS_SECRET_ACCESS_KEY"), variable("AWS_SESSION_TOKEN"),
                        error);

    *place = "the web identity";
    if (!search->profile && token_file.length)
        return assume_role(search, variable("AWS_ROLE_ARN"), token_file, text, keys, error);
    pf_span role = pf_aws_profile_get(profile, "role_arn");
    if ((token_file = pf_aws_profile_get(profile, "web_identity_token_file")).length)
        return assume_role(search, role, token_file, text, keys, error);

    *place = "the profile";
    pf_span command = pf_aws_profile_get(profile, "credential_process");
    if (role.length || pf_aws_profile_get(profile, "sso_account_id").length)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "it needs a role or a sign-on; use another profile that has the line "
                       "\"credential_process = aws configure export-credentials --profile %s\"",
                       profile->name);
    if ((id = pf_aws_profile_get(profile, "aws_access_key_id")).length)
        return set_keys(keys, id, pf_aws_profile_get(profile, "aws_secret_access_key"),
                        pf_aws_profile_get(profile, "aws_session_token"), error);
    if (!command.length && !search->asks_metadata)
        return PINFEED_OK;

    *place = command.length ? "the profile's credential_process" : "the metadata service";
    bool is_in_container = pf_variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI") ||
                           pf_variable("AWS_CONTAINER_CREDENTIALS_FULL_URI");
    PF_TRY(command.length    ? run(command, text, error)
           : is_in_container ? ask_container(search->client, text, error)
                             : ask_instance(search->client, text, error));
    return pf_read_aws_keys(text_of(text), keys, error);
}

pinfeed_status pf_find_aws_keys(const pf_key_search *search, pf_aws_keys *keys,
                                pinfeed_error *error) {
    *keys = (pf_aws_keys){.expires = PF_UNTOLD};
    pf_aws_profile profile;
    pf_bytes text = {0};
    const char *place = "the profile";
    pinfeed_status status = pf_aws_profile_load(&profile, search->profile, error);
    if (status == PINFEED_OK)
        status = search_in_turn(search, &profile, &text, keys, &place, error);
    if (status != PINFEED_OK)
        pf_error_prefix(error, "cannot take AWS keys from %s", place);
    pf_aws_profile_end(&profile);
    free(text.data);
    return status;
}
