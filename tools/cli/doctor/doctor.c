/* Chooses the checks and runs them in turn. This process itself never starts a driver. */
#include "doctor.h"

#include "../failure.h"
#include "report.h"
#include "supervise.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_PATIENCE 10.0
/* A driver that hangs again and again must not cost the full wait for every check. */
enum { MOST_HANGS = 3 };

typedef struct examination {
    bool chosen[CHECK_COUNT];
    double patience;
    finding findings[CHECK_COUNT];
} examination;

static bool read_patience(examination *exam) {
    const char *text = getenv("PINFEED_DOCTOR_TIMEOUT");
    exam->patience = DEFAULT_PATIENCE;
    if (!text || !*text)
        return true;
    char *end;
    exam->patience = strtod(text, &end);
    if (!*end && isfinite(exam->patience) && exam->patience > 0)
        return true;
    complain("PINFEED_DOCTOR_TIMEOUT is '%s'; give a positive number of seconds", text);
    return false;
}

static bool read_choice(examination *exam) {
    const char *list = getenv("PINFEED_DOCTOR_CHECKS");
    for (size_t i = 0; i < CHECK_COUNT; i++)
        exam->chosen[i] = i == 0 || !list || !*list;
    while (list && *list) {
        size_t length = strcspn(list, ",");
        const check *named = check_find(list, length);
        if (!named) {
            complain("PINFEED_DOCTOR_CHECKS names '%.*s', which is no check; `pinfeed doctor "
                     "--device host` without it shows their names",
                     (int)length, list);
            return false;
        }
        exam->chosen[named - checks] = true;
        list += length + (list[length] == ',');
    }
    return true;
}

static const check *failed_need(const examination *exam, const check *wanted) {
    while (wanted && wanted->needs) {
        wanted = check_find(wanted->needs, strlen(wanted->needs));
        if (wanted && exam->findings[wanted - checks].verdict == FAIL)
            return wanted;
    }
    return NULL;
}

static void run_check(examination *exam, size_t index, const char *device) {
    finding *found = &exam->findings[index];
    int hangs = 0;
    for (size_t i = 0; i < index; i++)
        hangs += exam->findings[i].hung;
    const check *failed = failed_need(exam, &checks[index]);
    if (!failed && hangs < MOST_HANGS) {
        supervise(&checks[index], device, exam->patience, found);
        return;
    }
    found->verdict = SKIP;
    if (failed)
        snprintf(found->message, sizeof found->message, "It needs %s to pass.", failed->name);
    else
        snprintf(found->message, sizeof found->message, "%d checks have already hung.", hangs);
}

static bool write_junit(FILE *file, const examination *exam) {
    report_junit(file, exam->findings);
    bool failed = ferror(file);
    return fclose(file) == 0 && !failed;
}

int doctor_run(const char *device, bool json, const char *junit_path) {
    static examination exam;
    if (!read_patience(&exam) || !read_choice(&exam))
        return 2;

    pinfeed_error error;
    if (junit_path &&
        pinfeed_check_file_kind(junit_path, JUNIT_SIGNATURE, "a JUnit report", &error) < 0)
        return fail_run("--junit: %s", error.message);

    /* The first check settles which device "auto" or a name means. */
    const finding *first = &exam.findings[0];
    run_check(&exam, 0, device);
    if (first->malformed_device) {
        complain("%s", first->message);
        return 2;
    }
    FILE *junit = junit_path ? fopen(junit_path, "we") : NULL;
    if (junit_path && !junit) {
        complain("cannot write %s: %s", junit_path, strerror(errno));
        return 1;
    }
    for (size_t i = 0; i < CHECK_COUNT; i++) {
        if (!exam.chosen[i])
            continue;
        if (i > 0)
            run_check(&exam, i, first->device);
        if (!json)
            report_row(&checks[i], &exam.findings[i]);
    }

    if (junit && !write_junit(junit, &exam)) {
        complain("cannot write %s: %s", junit_path, strerror(errno));
        return 1;
    }
    if (json)
        report_json(exam.findings);
    else
        report_summary(exam.findings);
    return count_verdicts(exam.findings, FAIL) > 0;
}
