/* The findings as a table, JSON or JUnit XML. `findings` has an entry for each check, and those
 * that were not chosen are UNDECIDED. */
#ifndef CLI_DOCTOR_REPORT_H
#define CLI_DOCTOR_REPORT_H

#include "checks.h"
#include "finding.h"

#include <stdio.h>

#define JUNIT_SIGNATURE "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"

int count_verdicts(const finding *findings, verdict wanted);

void report_row(const check *done, const finding *found);
void report_summary(const finding *findings);
void report_json(const finding *findings);
void report_junit(FILE *file, const finding *findings);

#endif
