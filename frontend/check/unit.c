/* Loads a program's files and the standard modules, and declares their top-level names. */
#include "frontend/check/checker.h"

#include "frontend/parse.h"
#include "frontend/std_modules.h"
#include "support/file.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char BUILTINS_FOLDER[] = "builtins/";

/* An error here spoils no more than its declaration, but nothing is evaluated after one. */
#define REJECT(c, loc, ...) (diag_error((c)->diags, (loc), __VA_ARGS__), (c)->has_failed = true)

/* ---- Declaring ---- */

static Unit *unit_new(Checker *c, bool is_std)
{
    Unit *unit = arena_new(c->arena, Unit);
    *unit = (Unit){.by_name = {.arena = c->arena}, .is_std = is_std};
    return unit;
}

static void reject_repeat(Checker *c, Name name, Loc first)
{
    REJECT(c, name.loc, "'%s' is declared twice", name.text);
    diag_note(c->diags, first, "the first declaration is here");
}

Symbol *add_symbol(Checker *c, Unit *unit, Name name, Val *value)
{
    const Symbol *other = map_get_string(&unit->by_name, name.text);
    if (other && other->name.loc.line > name.loc.line)
        reject_repeat(c, other->name, name.loc);
    else if (other)
        reject_repeat(c, name, other->name.loc);
    Symbol *symbol = arena_new(c->arena, Symbol);
    *symbol = (Symbol){.name = name, .unit = unit, .value = value};
    map_put_string(&unit->by_name, name.text, symbol);
    vec_push(c->arena, &unit->symbols, symbol);
    return symbol;
}

/* Each name's index, plus 1. */
static Map index_names(Checker *c, const Params *params)
{
    Map indices = {.arena = c->arena};
    for (intptr_t i = 0; i < params->count; i++) {
        intptr_t other = (intptr_t)map_get_string(&indices, params->at[i].name.text);
        if (other && strcmp(params->at[i].name.text, "_") != 0)
            reject_repeat(c, params->at[i].name, params->at[other - 1].name.loc);
        map_put_string(&indices, params->at[i].name.text, (void *)(i + 1)); // NOLINT(performance-no-int-to-ptr)
    }
    return indices;
}

/* C sees these names, so they are taken before any other function could get one. */
static void reserve_name(Checker *c, Callable *callable)
{
    const FuncDecl *decl = callable->decl;
    Func *other = module_find_func(c->module, decl->name.text);
    if (strcmp(decl->name.text, "main") == 0)
        REJECT(c, decl->name.loc, "'main' cannot be exported or extern");
    else if (other && !(other->is_extern && decl->is_extern))
        reject_repeat(c, decl->name, other->loc);
    callable->func = other ? other : func_new(c->module, decl->name.text, decl->name.loc);
    callable->func->is_extern = decl->is_extern;
    callable->func->is_exported = decl->is_exported;
    callable->func->is_pure = decl->is_pure && (!other || other->is_pure);
}

static void note_declaration(Checker *c, const Unit *unit, Loc loc)
{
    if (c->options.debug && !unit->is_std)
        vec_push(&c->module->arena, &c->module->declarations, loc);
}

static Callable *declare_function(Checker *c, Unit *unit, const FuncDecl *decl, const char *name)
{
    Callable *callable = arena_new(c->arena, Callable);
    *callable = (Callable){.decl = decl, .name = name, .unit = unit, .params = decl->params};
    vec_push(c->arena, &unit->functions, callable);
    note_declaration(c, unit, decl->name.loc);
    if (!unit->is_std)
        index_names(c, &decl->params);
    for (int i = 0; i < decl->params.count; i++)
        if (decl->params.at[i].is_inout && decl->params.at[i].fallback)
            REJECT(c, decl->params.at[i].fallback->start, "an inout parameter cannot have a default");
    if (decl->is_extern || decl->is_exported)
        reserve_name(c, callable);
    return callable;
}

static void declare_struct(Checker *c, Unit *unit, const StructDecl *decl)
{
    Struct *structure = arena_new(c->arena, Struct);
    *structure = (Struct){decl, unit, index_names(c, &decl->fields), {.arena = c->arena}};
    Val *type = val_new(c, VAL_TYPE);
    type->structure = structure;
    add_symbol(c, unit, decl->name, type);

    FOR_EACH (method, decl->methods) {
        const Callable *other = map_get_string(&structure->methods, method->name.text);
        intptr_t field = (intptr_t)map_get_string(&structure->fields, method->name.text);
        if (other || field)
            reject_repeat(c, method->name, other ? other->decl->name.loc : decl->fields.at[field - 1].name.loc);
        if (method->params.count == 0 || strcmp(method->params.at[0].name.text, "self") != 0)
            REJECT(c, method->name.loc, "the first parameter of a method is 'self'");
        if (method->derivative_of)
            REJECT(c, method->name.loc, "a method cannot be a @derivative");
        Callable *callable =
            declare_function(c, unit, method, arena_printf(c->arena, "%s.%s", decl->name.text, method->name.text));
        callable->owner = type;
        map_put_string(&structure->methods, method->name.text, callable);
    }
}

static void declare_source(Checker *c, Unit *unit, const SourceFile *source)
{
    unit->source = source;
    for (int i = 0; i < source->structs.count; i++)
        declare_struct(c, unit, source->structs.at[i]);
    FOR_EACH (decl, source->funcs)
        add_symbol(c, unit, decl->name, function_val(c, declare_function(c, unit, decl, decl->name.text), NULL, 0));
    for (int i = 0; i < source->globals.count; i++) {
        Exprs names = {0};
        pattern_names(c, source->globals.at[i]->pattern, &names);
        for (int k = 0; k < names.count; k++) {
            Symbol *symbol = add_symbol(c, unit, (Name){names.at[k]->text, names.at[k]->loc}, NULL);
            note_declaration(c, unit, names.at[k]->loc);
            symbol->global = source->globals.at[i];
            symbol->is_var = symbol->global->is_var;
        }
    }
}

/* ---- The built-ins ---- */

Callable *native_callable(Checker *c, const Native *native)
{
    Callable *callable = map_get(&c->natives, native);
    if (!callable) {
        callable = arena_new(c->arena, Callable);
        *callable = (Callable){.native = native, .name = native->name, .unit = c->builtins};
        map_put(&c->natives, native, callable);
    }
    return callable;
}

static void add_builtin(Checker *c, const char *name, Val *value)
{
    add_symbol(c, c->builtins, (Name){.text = name}, value);
}

static SourceFile *parse(Checker *c, const char *path, const char *text, size_t length)
{
    const char *file = arena_strndup(&c->module->arena, path, strlen(path));
    SourceFile *source = parse_source(c->arena, c->diags, file, text, length);
    c->has_failed |= !source;
    return source ? source : arena_new(c->arena, SourceFile);
}

static SourceFile *parse_standard(Checker *c, const StdModule *module)
{
    return parse(c, arena_printf(c->arena, "<std>/%s.tl", module->name), module->text, module->length);
}

static bool is_builtins_part(const StdModule *module)
{
    return strncmp(module->name, BUILTINS_FOLDER, strlen(BUILTINS_FOLDER)) == 0;
}

static void load_builtins(Checker *c)
{
    static const Native *const tables[] = {builtin_natives, derivative_natives, text_natives, file_natives,
                                           intrinsic_natives};
    c->builtins = unit_new(c, true);
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        for (const Native *native = tables[i]; native->name; native++)
            add_builtin(c, native->name, function_val(c, native_callable(c, native), NULL, 0));
    for (DType dtype = 0; dtype < DT_COUNT; dtype++)
        add_builtin(c, dtype_name(dtype), dtype_val(c, dtype));
    add_builtin(c, "pi", float_constant(c, M_PI));
    add_builtin(c, "inf", float_constant(c, INFINITY));
    add_builtin(c, "nan", float_constant(c, NAN));
    add_builtin(c, "newaxis", val_new(c, VAL_NEWAXIS));

    for (const StdModule *module = std_modules; module->name; module++)
        if (is_builtins_part(module))
            declare_source(c, c->builtins, parse_standard(c, module));
    vec_push(c->arena, &c->load_order, c->builtins);
}

/* ---- Imports ---- */

static Unit *load_import(Checker *c, const Unit *importer, const Import *import, int depth);

static Unit *load_unit(Checker *c, const char *key, const SourceFile *source, bool is_std, int depth)
{
    Unit *unit = unit_new(c, is_std);
    map_put_string(&c->units, key, unit);
    declare_source(c, unit, source);
    for (int i = 0; i < source->imports.count; i++) {
        Unit *imported = load_import(c, unit, &source->imports.at[i], depth + 1);
        if (imported)
            vec_push(c->arena, &unit->imports, imported);
    }
    vec_push(c->arena, &c->load_order, unit);
    return unit;
}

static Unit *load_module(Checker *c, Name name, int depth)
{
    Unit *unit = map_get_string(&c->units, name.text);
    Spelling spelling = {.written = name.text};
    for (const StdModule *module = std_modules; module->name && !unit; module++) {
        if (strcmp(module->name, name.text) == 0)
            unit = load_unit(c, name.text, parse_standard(c, module), true, depth);
        else if (!is_builtins_part(module))
            spelling_offer(&spelling, module->name);
    }
    if (!unit) {
        REJECT(c, name.loc, "there is no standard module '%s'; a file is imported as \"%s.tl\"", name.text, name.text);
        suggest(c, &spelling, &name.loc);
    }
    return unit;
}

/* The same for every spelling of a path, and never a module's name. */
static const char *file_key(Checker *c, const char *path)
{
    char *real = realpath(path, NULL);
    const char *key = arena_printf(c->arena, "/%s", real ? real : path);
    free(real);
    return key;
}

static Unit *load_import(Checker *c, const Unit *importer, const Import *import, int depth)
{
    Name name = import->name;
    if (!import->is_path)
        return load_module(c, name, depth);

    const char *from = importer->source->file, *slash = strrchr(from, '/');
    int folder = slash && name.text[0] != '/' ? (int)(slash + 1 - from) : 0;
    const char *path = arena_printf(c->arena, "%.*s%s", folder, from, name.text), *key = file_key(c, path);
    Unit *unit = map_get_string(&c->units, key);
    if (unit)
        return unit;
    if (c->options.output && strcmp(key, file_key(c, c->options.output)) == 0)
        REJECT(c, name.loc, "the output '%s' would replace this import", c->options.output);
    size_t length = 0;
    const char *text = depth > MAX_IMPORT_DEPTH ? NULL : file_read(c->arena, path, &length);
    if (text)
        return load_unit(c, key, parse(c, path, text, length), false, depth);
    if (depth > MAX_IMPORT_DEPTH)
        REJECT(c, name.loc, "imports are nested more than %d deep", MAX_IMPORT_DEPTH);
    else
        REJECT(c, name.loc, "cannot import '%s': %s", path, strerror(errno));
    return NULL;
}

const char *std_module_declaring(Checker *c, const char *name)
{
    for (const StdModule *module = std_modules; module->name && name[0] != '_'; module++) {
        if (is_builtins_part(module))
            continue;
        if (map_get_string(&load_module(c, (Name){.text = module->name}, 0)->by_name, name))
            return module->name;
    }
    return NULL;
}

Unit *load_program(Checker *c, const char *path, const char *text, size_t length)
{
    load_builtins(c);
    return load_unit(c, file_key(c, path), parse(c, path, text, length), false, 0);
}
