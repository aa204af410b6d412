/* Looks for shared libraries as a linker would: in the -L folders, and then in the system's. */
#include "driver/libraries.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <string.h>
#include <unistd.h>

/* The parts of the C library are loaded already, and their .so files are linker scripts, or absent. */
static bool is_part_of_libc(const char *name)
{
    static const char *const parts[] = {"c", "m", "dl", "rt", "pthread"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        if (strcmp(name, parts[i]) == 0)
            return true;
    }
    return false;
}

static const char *find_library(Arena *arena, const Strings *folders, const char *name)
{
    for (int i = 0; i < folders->count; i++) {
        const char *path = arena_printf(arena, "%s/lib%s.so", folders->at[i], name);
        if (access(path, F_OK) == 0)
            return path;
    }
    return arena_printf(arena, "lib%s.so", name);
}

bool find_externs(Map *addresses, Diagnostics *diags, const Options *options, const Module *module)
{
    Vec(void *) handles = {0};
    FOR_EACH (name, options->libraries) {
        if (is_part_of_libc(name))
            continue;
        void *handle = dlopen(find_library(addresses->arena, &options->library_folders, name), RTLD_LAZY | RTLD_GLOBAL);
        if (!handle) {
            diag_error(diags, (Loc){0}, "cannot load the library '%s': %s", name, dlerror());
            return false;
        }
        vec_push(addresses->arena, &handles, handle);
    }
    /* This leads to libc too, but not to the rest of the compiler's process, which an executable would lack. */
    vec_push(addresses->arena, &handles, dlopen(LIBM_SO, RTLD_LAZY));

    FOR_EACH (func, module->funcs) {
        if (!func->is_extern)
            continue;
        void *address = NULL;
        for (int k = 0; k < handles.count && !address; k++)
            address = dlsym(handles.at[k], func->name);
        if (!address)
            diag_error(diags, func->loc, "cannot find the C function '%s'; name its library with -l", func->name);
        map_put_string(addresses, func->name, address);
    }
    return diag_error_count(diags) == 0;
}
