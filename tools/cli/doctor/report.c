#include "report.h"

#include "../json.h"
#include "../text.h"

#include <stdlib.h>
#include <unistd.h>

enum { NAME_WIDTH = 22, MESSAGE_COLUMN = 6 + NAME_WIDTH };

static const char *const verdict_names[VERDICTS] = {"", "pass", "warn", "fail", "skip"};

int count_verdicts(const finding *findings, verdict wanted) {
    int count = 0;
    for (size_t i = 0; i < CHECK_COUNT; i++)
        count += findings[i].verdict == wanted;
    return count;
}

static double total_seconds(const finding *findings) {
    double seconds = 0;
    for (size_t i = 0; i < CHECK_COUNT; i++)
        seconds += findings[i].seconds;
    return seconds;
}

static void print_timings(FILE *out, const finding *found, int column) {
    if (found->timing_count)
        fprintf(out, "%*s%10s %12s %14s\n", column, "", "size", "latency", "bandwidth");
    for (size_t i = 0; i < found->timing_count; i++) {
        const timing *row = &found->timings[i];
        fprintf(out, "%*s%10s %9.0f us %12s/s\n", column, "", size_text(row->bytes).text,
                row->latency * 1e6, size_text((uint64_t)row->bytes_per_second).text);
    }
}

void report_row(const check *done, const finding *found) {
    static const char *const colours[VERDICTS] = {"0", "32", "33", "1;31", "2"};
    const char *name = verdict_names[found->verdict];
    if (isatty(STDOUT_FILENO) && !getenv("NO_COLOR"))
        printf("\033[%sm%s\033[0m", colours[found->verdict], name);
    else
        fputs(name, stdout);
    printf("  %-*s", NAME_WIDTH, done->name);
    text_print_paragraph(stdout, found->message, MESSAGE_COLUMN);
    if (found->advice[0]) {
        printf("%*s", MESSAGE_COLUMN, "");
        text_print_paragraph(stdout, found->advice, MESSAGE_COLUMN);
    }
    print_timings(stdout, found, MESSAGE_COLUMN);
    flush_output();
}

void report_summary(const finding *findings) {
    printf("\n%d passed, %d warned, %d failed, %d skipped, in %.1f s\n",
           count_verdicts(findings, PASS), count_verdicts(findings, WARN),
           count_verdicts(findings, FAIL), count_verdicts(findings, SKIP), total_seconds(findings));
}

static const char *or_null(const char *text) {
    return text[0] ? text : NULL;
}

static void write_json_check(json *out, const check *done, const finding *found) {
    json_begin_object(out, NULL);
    json_string(out, "name", done->name);
    json_string(out, "status", verdict_names[found->verdict]);
    json_string(out, "message", found->message);
    json_string(out, "advice", or_null(found->advice));
    json_number(out, "seconds", found->seconds);
    if (found->has_latency)
        json_number(out, "latency_seconds", found->latency);
    if (found->timing_count) {
        json_begin_array(out, "timings");
        for (size_t i = 0; i < found->timing_count; i++) {
            json_begin_object(out, NULL);
            json_uint(out, "bytes", found->timings[i].bytes);
            json_number(out, "latency_seconds", found->timings[i].latency);
            json_number(out, "bytes_per_second", found->timings[i].bytes_per_second);
            json_end_object(out);
        }
        json_end_array(out);
    }
    json_end_object(out);
}

void report_json(const finding *findings) {
    json out = {.file = stdout};
    json_begin_object(&out, NULL);
    json_string(&out, "device", or_null(findings[0].device));
    json_string(&out, "device_name", or_null(findings[0].device_name));
    json_number(&out, "seconds", total_seconds(findings));
    json_begin_object(&out, "summary");
    for (verdict each = PASS; each < VERDICTS; each++)
        json_int(&out, verdict_names[each], count_verdicts(findings, each));
    json_end_object(&out);
    json_begin_array(&out, "checks");
    for (size_t i = 0; i < CHECK_COUNT; i++)
        if (findings[i].verdict != UNDECIDED)
            write_json_check(&out, &checks[i], &findings[i]);
    json_end_array(&out);
    json_end_object(&out);
}

static void write_attribute(FILE *file, const char *name, const char *value) {
    fprintf(file, " %s=\"", name);
    text_print_xml(file, value);
    fputc('"', file);
}

/* JUnit has no warnings, so a warning passes, and says so in its output. */
static void write_junit_case(FILE *file, const check *done, const finding *found) {
    fprintf(file, "    <testcase classname=\"pinfeed.doctor\" name=\"%s\" time=\"%.3f\">\n",
            done->name, found->seconds);
    if (found->verdict == FAIL || found->verdict == SKIP) {
        fprintf(file, "      <%s", found->verdict == FAIL ? "failure" : "skipped");
        write_attribute(file, "message", found->message);
        fputs("/>\n", file);
    }
    fprintf(file, "      <system-out>%s: ", verdict_names[found->verdict]);
    text_print_xml(file, found->message);
    fputc('\n', file);
    text_print_xml(file, found->advice);
    print_timings(file, found, 0);
    fputs("</system-out>\n    </testcase>\n", file);
}

void report_junit(FILE *file, const finding *findings) {
    fprintf(file,
            JUNIT_SIGNATURE
            "  <testsuite name=\"pinfeed doctor\" tests=\"%d\" failures=\"%d\" errors=\"0\" "
            "skipped=\"%d\" time=\"%.3f\">\n",
            CHECK_COUNT - count_verdicts(findings, UNDECIDED), count_verdicts(findings, FAIL),
            count_verdicts(findings, SKIP), total_seconds(findings));
    fputs("    <properties>\n      <property name=\"device\"", file);
    write_attribute(file, "value", findings[0].device);
    fputs("/>\n      <property name=\"device_name\"", file);
    write_attribute(file, "value", findings[0].device_name);
    fputs("/>\n    </properties>\n", file);
    for (size_t i = 0; i < CHECK_COUNT; i++)
        if (findings[i].verdict != UNDECIDED)
            write_junit_case(file, &checks[i], &findings[i]);
    fputs("  </testsuite>\n</testsuites>\n", file);
}
