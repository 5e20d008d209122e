#include "program.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct pf_cl_program {
    pf_cl_program *next;
    cl_program built;
    const char *source; /* static, so its address tells it from others */
    char options[];
};

static bool linker_is_on_path(void) {
    const char *folder = getenv("PATH");
    while (folder && *folder) {
        char path[PATH_MAX];
        size_t length = strcspn(folder, ":");
        snprintf(path, sizeof path, "%.*s/ld", (int)length, folder);
        if (access(path, X_OK) == 0)
            return true;
        folder += length + (folder[length] == ':');
    }
    return false;
}

static pinfeed_status explain_refusal(const pf_cl_traits *traits, cl_program program,
                                      pinfeed_error *error) {
    size_t size = 0;
    char *log = NULL;
    if (!PF_CL(GetProgramBuildInfo, program, traits->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size))
        log = calloc(size + 1, 1);
    if (log)
        PF_CL(GetProgramBuildInfo, program, traits->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    for (size_t end = log ? strlen(log) : 0; end > 0 && log[end - 1] == '\n'; end--)
        log[end - 1] = '\0';
    pf_cl_set_error(error, PINFEED_ERROR_UNSUPPORTED, "%s cannot build the transform kernel: %s",
                    traits->description.name, log && *log ? log : "it gave no reason");
    free(log);
    return PINFEED_ERROR_UNSUPPORTED;
}

static pinfeed_status build(cl_context context, const pf_cl_traits *traits, pf_cl_program *program,
                            pinfeed_error *error) {
    /* PoCL would build, and then abort the process at the first launch. */
    if (traits->needs_linker && !linker_is_on_path())
        return PF_CL_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                          "PoCL needs `ld` on the PATH to run kernels; install binutils");
    cl_int code;
    program->built = PF_CL(CreateProgramWithSource, context, 1, &program->source, NULL, &code);
    PF_CL_TRY(pf_cl_check(code, "clCreateProgramWithSource", error));
    code = PF_CL(BuildProgram, program->built, 1, &traits->id, program->options, NULL, NULL);
    if (code == CL_BUILD_PROGRAM_FAILURE || code == CL_COMPILER_NOT_AVAILABLE)
        return explain_refusal(traits, program->built, error);
    return pf_cl_check(code, "clBuildProgram", error);
}

static pinfeed_status find_or_build(pf_cl_program **programs, cl_context context,
                                    const pf_cl_traits *traits, const char *source,
                                    const char *options, cl_program *built, pinfeed_error *error) {
    pf_cl_program *program = *programs;
    while (program && (program->source != source || strcmp(program->options, options) != 0))
        program = program->next;
    if (!program) {
        size_t size = strlen(options) + 1;
        program = calloc(1, sizeof *program + size);
        if (!program)
            return PF_CL_NO_MEMORY(error);
        program->source = source;
        memcpy(program->options, options, size);
        pinfeed_status status = build(context, traits, program, error);
        if (status != PINFEED_OK) {
            pf_cl_programs_destroy(program);
            return status;
        }
        program->next = *programs;
        *programs = program;
    }
    *built = program->built;
    return PINFEED_OK;
}

pinfeed_status pf_cl_create_kernel(pf_cl_program **programs, cl_context context,
                                   const pf_cl_traits *traits, const pinfeed_kernel *source,
                                   const char *options, cl_kernel *kernel, pinfeed_error *error) {
    cl_program program;
    PF_CL_TRY(find_or_build(programs, context, traits, source->source, options, &program, error));
    cl_int code;
    *kernel = PF_CL(CreateKernel, program, source->name, &code);
    return pf_cl_check(code, "clCreateKernel", error);
}

void pf_cl_programs_destroy(pf_cl_program *programs) {
    while (programs) {
        pf_cl_program *next = programs->next;
        if (programs->built)
            PF_CL(ReleaseProgram, programs->built);
        free(programs);
        programs = next;
    }
}
