/* pinfeed run */
#include "clock.h"
#include "commands.h"
#include "failure.h"
#include "progress.h"
#include "report.h"
#include "saver.h"
#include "signals.h"
#include "watchdog.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

typedef struct run {
    const cli_options *options;
    uint64_t epochs;
    uint64_t max_batches;
    double step_ms;
    const char *save_state;
    const char *trace;
    pipeline job;
    batch_saver *saver;
    run_tally tally;
    char state_path[PATH_MAX];       /* with links resolved */
    char first_state[PATH_MAX + 32]; /* a temporary file next to it */
    /* A batch that the loader handed out but that could not be saved: the state stays before it. */
    bool dropped;
    pinfeed_state before_batch;
} run;

/* These files are written at the end, which is too late to learn that they cannot be. */
static int check_writable(const char *option, const char *path, bool replaces) {
    if (!path)
        return 0;
    char folder[PATH_MAX] = ".";
    const char *slash = strrchr(path, '/');
    if (slash)
        snprintf(folder, sizeof folder, "%.*s/", (int)(slash - path), path);
    struct stat about;
    bool exists = stat(path, &about) == 0;
    if (exists && (S_ISDIR(about.st_mode) || (replaces && !S_ISREG(about.st_mode))))
        return fail_run("%s: %s is not a regular file; give a file's name", option, path);
    if (access(exists && !replaces ? path : folder, W_OK) != 0)
        return fail_run("%s: cannot write %s: %s", option, path, strerror(errno));
    return 0;
}

static int save_state(const run *self, const char *path) {
    pinfeed_state state = {.struct_size = sizeof state};
    pinfeed_error error;
    pinfeed_status status = pinfeed_loader_get_state(self->job.loader, &state, &error);
    if (self->dropped)
        state = self->before_batch;
    if (status == PINFEED_OK)
        status = pinfeed_state_save(&state, path, &error);
    if (status == PINFEED_OK)
        return 0;
    /* The user has never heard of a temporary file. */
    const char *named = strstr(error.message, path);
    return named ? fail_run("--save-state: %.*s%s%s", (int)(named - error.message), error.message,
                            self->save_state, named + strlen(path))
                 : fail_run("--save-state: %s", error.message);
}

/* Under a name that nothing has: "job.state.1" may well be another rank's state. */
static int save_first_state(run *self, const char *path) {
    snprintf(self->first_state, sizeof self->first_state, "%s.XXXXXX", path);
    int reserved = mkstemp(self->first_state);
    if (reserved < 0)
        return fail_run("--save-state: cannot write %s: %s", self->save_state, strerror(errno));
    close(reserved);
    int status = save_state(self, self->first_state);
    if (status != 0)
        unlink(self->first_state);
    return status;
}

/* A driver can take seconds to start, and cannot be interrupted. A signal meanwhile puts a state
 * that was saved beforehand in place and exits, while a failure leaves the old file alone. */
static int start(run *self) {
    const char *path = self->save_state;
    if (path) {
        if (realpath(path, self->state_path))
            path = self->state_path;
        TRY(save_first_state(self, path));
        signals_rename_on_exit(self->first_state, path);
    }
    pinfeed_error error;
    pinfeed_status status = pinfeed_loader_start(self->job.loader, &error);
    signals_attach(self->job.loader);
    if (path)
        unlink(self->first_state);
    return checked(status, &error);
}

static double expected_batches(const run *self, const pinfeed_loader_info *info) {
    double epochs = (double)self->epochs - (double)info->epoch -
                    (double)info->position / (double)info->epoch_samples;
    return fmin(epochs * (double)info->epoch_batches, (double)self->max_batches);
}

/* In short naps, since a signal may be delivered to another thread. */
static void hold(double milliseconds) {
    double left = milliseconds / 1000;
    for (double until = clock_seconds() + left; left > 0 && !signals_status();
         left = until - clock_seconds())
        nanosleep(&(struct timespec){.tv_nsec = (long)(fmin(left, 0.1) * 1e9)}, NULL);
}

static int consume(run *self, const pinfeed_batch *batch) {
    const pinfeed_batch_info *info = pinfeed_batch_get_info(batch);
    run_tally *tally = &self->tally;
    if (tally->batches == 0) {
        tally->first_batch_seconds = clock_seconds();
        tally->first_batch_samples = info->samples;
    }
    if (self->saver && saver_write(self->saver, batch) != 0) {
        self->dropped = true;
        return EXIT_FAILURE;
    }
    tally->batches++;
    tally->samples += info->samples;
    progress_update(info->epoch, tally->batches, tally->samples);
    if (self->step_ms > 0)
        hold(self->step_ms);
    return 0;
}

static void note_state(run *self) {
    pinfeed_state *state = &self->before_batch;
    state->struct_size = sizeof *state;
    if (self->save_state && pinfeed_loader_get_state(self->job.loader, state, NULL) == PINFEED_OK)
        watchdog_keep_state(state, self->save_state, self->tally.batches > 0);
}

static int stream(run *self) {
    pinfeed_loader *loader = self->job.loader;
    const pinfeed_loader_info *info = pinfeed_loader_get_info(loader);
    if (info->epoch_batches == 0) {
        notices_receive(&self->job.notices, PINFEED_NOTICE_WARNING,
                        pipeline_explain_empty(&self->job));
        return 0;
    }
    progress_begin(expected_batches(self, info));
    uint64_t epoch = info->epoch;
    pinfeed_error error;
    while (epoch < self->epochs && self->tally.batches < self->max_batches && !signals_status()) {
        note_state(self);
        pinfeed_batch *batch;
        pinfeed_status status = pinfeed_loader_next(loader, &batch, &error);
        if (status == PINFEED_OK) {
            int result = consume(self, batch);
            pinfeed_batch_release(batch);
            TRY(result);
        } else if (status == PINFEED_END) {
            epoch++;
        } else if (status != PINFEED_CANCELLED) {
            progress_erase();
            return fail_run("%s", error.message);
        }
    }
    if (self->tally.batches == 0 && epoch >= self->epochs)
        notices_receive(&self->job.notices, PINFEED_NOTICE_WARNING,
                        "the loaded state has already finished --epochs, which counts from the "
                        "start of the job; raise it to go on");
    return 0;
}

static int write_files(const run *self, bool failed) {
    int status = 0;
    if (self->save_state && (!failed || self->tally.batches > 0))
        status = save_state(self, self->save_state);
    pinfeed_error error;
    if (self->trace &&
        pinfeed_loader_write_trace(self->job.loader, self->trace, &error) != PINFEED_OK)
        status = fail_run("--trace: %s", error.message);
    if (self->saver && !failed)
        TRY(saver_finish(self->saver));
    return status;
}

static int report(run *self) {
    int stopped = signals_status();
    if (stopped) {
        self->tally.stopped_by = stopped == EXIT_SIGNALLED + SIGINT ? "SIGINT" : "SIGTERM";
        complain("stopped by %s after %" PRIu64 " batches%s%s", self->tally.stopped_by,
                 self->tally.batches, self->save_state ? "; continue with --load-state " : "",
                 self->save_state ? self->save_state : "");
    }
    notices_print_notes(&self->job.notices);
    if (self->options->json)
        run_report_json(&self->job, &self->tally);
    else
        run_report_summary(&self->job, &self->tally);
    return stopped;
}

static int perform(run *self) {
    TRY(check_writable("--save-state", self->save_state, true));
    TRY(check_writable("--trace", self->trace, false));
    const char *folder = pinfeed_settings_text(self->options->settings, "save");
    if (folder)
        TRY(saver_create(folder, &self->saver));
    TRY(pipeline_open(self->options, &self->job));
    TRY(start(self));

    int status = stream(self);
    self->tally.seconds = clock_seconds();
    progress_erase();
    if (signals_thread_is_lost())
        status = EXIT_FAILURE;
    pinfeed_error error;
    self->tally.stats.struct_size = sizeof self->tally.stats;
    if (status == 0)
        status =
            checked(pinfeed_loader_get_stats(self->job.loader, &self->tally.stats, &error), &error);
    int written = write_files(self, status != 0);
    watchdog_keep_state(NULL, NULL, false);
    TRY(status);
    TRY(written);
    return signals_thread_is_lost() ? EXIT_FAILURE : report(self);
}

int run_command(const cli_options *options) {
    const pinfeed_settings *settings = options->settings;
    run self = {.options = options,
                .epochs = pinfeed_settings_whole(settings, "epochs"),
                .max_batches = UINT64_MAX,
                .step_ms = pinfeed_settings_real(settings, "step_ms"),
                .save_state = pinfeed_settings_text(settings, "save_state"),
                .trace = pinfeed_settings_text(settings, "trace")};
    if (pinfeed_settings_given(settings, "max_batches"))
        self.max_batches = pinfeed_settings_whole(settings, "max_batches");
    int status = perform(&self);
    /* Ending the loader waits for its threads and its device. Either may be stuck, and a scheduler
     * that has sent SIGTERM will not wait. */
    flush_output();
    signals_detach();
    if (signals_thread_is_lost())
        _exit(EXIT_FAILURE);
    if (signals_status())
        _exit(status ? status : signals_status());
    saver_destroy(self.saver);
    pipeline_close(&self.job);
    return status;
}
