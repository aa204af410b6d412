/* Writes files as a program's `save` does, and turns the runtime's errors into diagnostics. */
#include "driver/output.h"

#include "runtime/files/stream.h"
#include "runtime/signals.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    OutputFiles files;
    Output *outputs;
    int opened;
} Batch;

static void write_and_commit(void *context)
{
    Batch *batch = context;
    while (batch->opened < batch->files.count) {
        OutputFile file = batch->files.at[batch->opened];
        Output *output = &batch->outputs[batch->opened++];
        *output = (Output){.file = {NULL, "write", file.path}, .is_executable = file.is_executable};
        rt_output_open(output, false);
        rt_output_write(output, file.bytes, (int64_t)file.length);
        rt_output_finish(output);
    }
    for (int i = 0; i < batch->files.count; i++)
        rt_output_commit(&batch->outputs[i]);
}

static bool write_files(Arena *arena, Diagnostics *diags, OutputFiles files)
{
    Batch batch = {files, arena_array(arena, Output, files.count), 0};
    char *error = rt_catch(write_and_commit, &batch);
    for (int i = 0; i < batch.opened; i++)
        rt_output_close(&batch.outputs[i]);
    if (!error)
        return true;
    diag_error(diags, (Loc){0}, "%s", error + strlen("error: "));
    rt_error_free(error);
    return false;
}

bool output_write(Arena *arena, Diagnostics *diags, OutputFile file)
{
    return write_files(arena, diags, (OutputFiles){.at = &file, .count = 1});
}

void output_write_folder(Arena *arena, Diagnostics *diags, const char *folder, OutputFiles files)
{
    for (OutputFile *file = files.at; file < files.at + files.count; file++) {
        if (strchr(file->path, '/')) {
            diag_error(diags, (Loc){0}, "'%s' cannot be the name of a file in '%s'; -Fo gives another", file->path,
                       folder);
            return;
        }
        file->path = arena_printf(arena, "%s/%s", folder, file->path);
    }
    rt_signals_hold();
    bool is_new = mkdir(folder, ACCESSPERMS) == 0;
    if (!is_new && errno != EEXIST)
        diag_error(diags, (Loc){0}, "cannot make the folder '%s': %s", folder, strerror(errno));
    else if (!write_files(arena, diags, files) && is_new)
        rmdir(folder);
    rt_signals_release();
}
