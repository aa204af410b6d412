/* What the parts of the checker share.
 *
 * The checker is a partial evaluator. It runs the syntax tree on Vals, settles all that the language calls known, and
 * leaves IR behind for the rest. A user's function becomes one IR function for each way that it is called, and a
 * standard one is expanded in place. An error abandons the statement that it is in, through `attempt`, so no caller
 * tests for failure. */
#pragma once

#include "frontend/ast.h"
#include "frontend/check.h"
#include "frontend/check/value.h"
#include "support/spelling.h"

#include <setjmp.h>

/* Past any of these, the program is refused. */
enum {
    MAX_CALL_DEPTH = 20000,
    MAX_NESTING = 200000, /* of expressions and statements, through all the calls in progress */
    MAX_INSTANCES = 150000,
    MAX_VALUE_PARTS = 1 << 20,
    MAX_IMPORT_DEPTH = 200,
    MAX_DERIVATIVE_ORDER = 12,
    MAX_STEPS = 6500000, /* of work, beyond what new code earns; one keeps up to about 128 bytes */
};

enum { SMALL_NUMBERS = 130 }; /* known integers from -1 on, whose Vals are shared */

typedef struct Unit Unit;
typedef struct Binding Binding;
typedef struct Frame Frame;
typedef struct Instance Instance;
typedef struct Loop Loop;

typedef Vec(const char *) Names;

/* ---- Declarations ---- */

typedef struct {
    Name name;
    Unit *unit;
    Val *value;         /* NULL until a global is initialised; only its type counts if it has `storage` */
    const Stmt *global; /* the top-level let or var that declares it */
    Val *storage;       /* the name of the variable that holds it at run time */
    bool is_var;
} Symbol;

/* A source file, or all the built-ins. */
struct Unit {
    Map by_name;
    Vec(Symbol *) symbols;
    Vec(Unit *) imports;
    Vec(Callable *) functions; /* methods too */
    const SourceFile *source;
    bool is_std;
};

struct Struct {
    const StructDecl *decl;
    Unit *unit;
    Map fields;  /* each name's index, plus 1 */
    Map methods; /* Callables */
};

typedef struct {
    const Name *label; /* or NULL */
    Val *val;          /* the callee replaces that of an inout argument */
    bool is_inout;
} Arg;

typedef struct {
    Val *callee;
    Arg *args;
    int count;
} Call;

/* A built-in that is written in C. */
typedef struct {
    const char *name;
    /* Such as "&xs v?": `&` is inout, `?` is NULL if it is left out, and a last "..." takes any more. With NULL, `run`
     * gets the arguments as they were written. */
    const char *params;
    Val *(*run)(Checker *c, Call *call);
    bool takes_open; /* calls that wait for a type reach it as they are */
} Native;

/* A function, a closure or a native: exactly one of the first three is set. */
struct Callable {
    const FuncDecl *decl;
    const Expr *closure;
    const Native *native;
    const char *name;
    Unit *unit;
    Params params;
    Names captures;       /* of a closure */
    Callable *derivative; /* the function whose @derivative names this one */
    Func *func;           /* of an extern or an export, which keep their names */
    const Op *vjp;        /* that made this pullback */
    const Val *owner;     /* the type whose method it is */
    bool is_called, has_failed;
};

/* ---- State ---- */

/* The ways in which code can end. */
typedef enum { FALLS = 1, CONTINUES = 2, BREAKS = 4, RETURNS = 8 } Flow;

/* The name of an example, or of one of its sizes, hides others but fixes no size. */
typedef enum { BIND_EXAMPLE, BIND_LET, BIND_PARAMETER, BIND_CAPTURE, BIND_VAR, BIND_INOUT } BindingKind;

struct Binding {
    const char *name; /* NULL for the checker's own */
    const Loc *loc;
    BindingKind kind;
    Val *value;  /* NULL on a path where it does not exist */
    int version; /* changes with each assignment */
    int index;   /* in the scope */
    int id;      /* unique in the module */
    bool is_gone;
    Frame *frame;
    Binding *shadowed;
    Loop *loop;         /* the innermost that declares or carries it */
    const Block *block; /* of its last assignment */
};

typedef struct {
    Binding *binding;
    Val *value;
    int version;
} Change;
typedef Vec(Change) Changes;

/* The vars that a closure captured, as they were then. */
struct Snapshot {
    Changes vars;
    int loops; /* how many had begun */
    const Loc *loc;
};

/* A call in progress, or a place where annotations and defaults are evaluated. Frames outlive their calls, as the
 * notes of errors that are found later. */
struct Frame {
    Frame *caller;
    Unit *unit;
    const Callable *callable; /* NULL unless it runs a body */
    const Struct *structure;  /* whose example it is making */
    const Loc *call;
    Loc caller_op_loc;
    int depth, scope, trail; /* the last two as they stood on entry */
    bool is_placeless;       /* its ops and errors belong to the caller's place */
    bool is_outermost;       /* no user's call leads to it */
    bool is_derivative, has_failed;
    int loops;                  /* that a `break` could leave */
    int body_scope;             /* where the names after the parameters start */
    int hidden_from, hidden_to; /* bindings that the result's annotation cannot see */
    Binding *exit;              /* the Flow by which the code so far has ended, as an i64 */
    Binding *result;
    Val *first_result;
    const Loc *last_return;
};

/* One IR function, for one way of calling a function or closure. */
struct Instance {
    Call call; /* whose leaves are the parameters */
    Val *(*body)(Checker *c, Call *call);
    Func *func;
    Frame *frame;    /* of its body, once that has begun */
    Instance *outer; /* that was being built when this one began */
    Val *result;     /* whose leaves are the first results */
    Ints changed;    /* which leaves of the inout arguments are the other results */
    Ints family;     /* its key without sizes and known values */
    enum { BUILDING, BUILT, FAILED, DISCARDED } state;
    bool is_recursive;
};

/* An op that is checked once the whole call graph is there. */
typedef struct {
    Op *op;
    Frame *frame;
    const Loc *loc;
} Site;

struct Checker {
    Arena *arena;
    Module *module;
    Diagnostics *diags;
    CheckOptions options;

    Builder b;
    const Loc *loc; /* the user's code that is being checked */
    Frame *frame;
    Instance *instance;
    Loop *loop;
    int loops_begun, bindings_made;
    int nesting;
    int frozen; /* a comprehension cannot assign to the bindings before this one */
    Vec(Binding *) scope;
    Map innermost; /* each name's latest binding */
    Changes trail; /* what each assignment replaced */

    jmp_buf *recovery, *outermost_recovery;
    Instance *restart; /* that has turned out to be recursive */
    bool has_failed;   /* so the IR has holes */
    int64_t steps_left;

    Unit *builtins, *root;
    Map units; /* by real path or module name */
    Vec(Unit *) load_order;
    Map natives;     /* their Callables */
    Map closures;    /* their Callables, by expression and captures */
    Map free_names;  /* of closures' expressions */
    Map instances;   /* by key */
    Map building;    /* instances, by family */
    Map recursive;   /* families */
    Map instance_of; /* by Func */
    Map variables;   /* contents, by known name */
    Map layouts;     /* of named variables' contents, to their numbers */
    Vec(Instance *) all_instances;
    Vec(Site) sites;
    Map globals;     /* symbols, by the name of their storage */
    Map signatures;  /* of externs, by Func */
    Map orders;      /* to which each Func has its custom derivatives, plus 1 */
    Map removed;     /* Funcs that served only the checker */
    Ints scratch[2]; /* for comparing keys */
    Val *small_numbers[DT_F16][LOOSE][SMALL_NUMBERS];
    Val *unit;             /* () */
    const Val *any_letter; /* what example_of takes an unbound type letter for, or NULL */
};

/* ---- report.c ---- */

#define PRINTF(n) __attribute__((format(printf, n, (n) + 1)))

/* An error is `report`, any notes of its own, and then `give_up`, which adds the calls that led there. */
void report(Checker *c, const char *format, ...) PRINTF(2);
void note_calls(Checker *c, const Frame *frame);
void suggest(Checker *c, const Spelling *spelling, const Loc *loc);
_Noreturn void give_up(Checker *c);
_Noreturn void fail(Checker *c, const char *format, ...) PRINTF(2);
/* Also says where two values came from. */
_Noreturn void fail_between(Checker *c, const Val *a, const Val *b, const char *format, ...) PRINTF(4);
_Noreturn void fail_limit(Checker *c, const char *format, ...) PRINTF(2); /* ends all checking */
_Noreturn void unwind(Checker *c);                                        /* after an error that is already reported */

/* These run `action`, and return false after an error. The second then restores the checker's state. */
bool completes(Checker *c, void (*action)(Checker *c, void *context), void *context);
bool attempt(Checker *c, void (*action)(Checker *c, void *context), void *context);

void nest(Checker *c); /* one level deeper */
void spend(Checker *c, int64_t steps);
void earn_steps(Checker *c, const Expr *expr);
void move_to(Checker *c, const Loc *loc);
const char *plural(int64_t count);

/* ---- scope.c ---- */

Frame *frame_enter(Checker *c, Unit *unit, const Callable *callable);
void frame_leave(Checker *c);
bool in_builtins(const Checker *c);

Binding *declare(Checker *c, const char *name, const Loc *loc, BindingKind kind, Val *value);
void declare_pattern(Checker *c, const Expr *pattern, BindingKind kind, Val *value);
void close_scope(Checker *c, int count);
Val *binding_read(Checker *c, Binding *binding);
void binding_write(Checker *c, Binding *binding, Val *value);
void binding_set(Checker *c, Change change); /* the bare write, on the trail */
void undo_changes(Checker *c, int count);
/* Names its leaves after it, and tells a debugger of them. */
void show_binding(Checker *c, const Binding *binding);
void name_leaves(Checker *c, const Val *val, const char *name);

Binding *find_local(const Checker *c, const char *name);
Symbol *find_symbol(Checker *c, const char *name);
Symbol *expect_symbol(Checker *c, const Expr *name);

/* ---- choice.c and loop.c: branches and loops in SSA form ---- */

typedef struct {
    Changes changes;
    Val *value; /* of a ?: */
} Arm;

/* An `if` or an `on`. Its arms may be entered in any order, and more than once. */
typedef struct Choice {
    Op *op;
    Builder outside;
    int trail;
    Arm arms[2];
    const Loc *loc;
} Choice;

Choice choice_begin(Checker *c, Op *op);
void arm_enter(Checker *c, Choice *choice, int arm);
void arm_leave(Checker *c, Choice *choice, int arm);
Val *choice_end(Checker *c, Choice *choice); /* merges the bindings, and the arms' values */

/* Types a VAL_OPEN_CHOICE: each alternative by `give_type`, in its own arm, or with NULL as the more certain one says.
 */
Val *close_choice(Checker *c, const Val *open, Val *(*give_type)(Checker *c, Val *val, void *context), void *context);

struct Loop {
    Op *op;
    Value *trip;
    int number;
    Loop *outer;
    Builder outside;
    int trail;
    Changes initial; /* of the vars that it has used so far */
    Vals entering;   /* what stands for each of them at the top of the body */
    Vec(struct Reliance) reliances;
    Map sources; /* the lists that are as long as it is */
};

/* A call, in a loop, of a closure from before the loop. It is stale if the loop goes on to change the var. */
struct Reliance {
    Binding *var;
    const Loc *call, *closure;
};

Loop *loop_begin(Checker *c, Value *limit);
void loop_use(Checker *c, Loop *loop, Binding *var);
Val *loop_last(Checker *c, Loop *loop, Val *val);        /* as the last trip computed it */
Val *loop_collect(Checker *c, Loop *loop, Val *element); /* a list with an element for each trip */
void loop_end(Checker *c, Loop *loop, Value *go_on);     /* NULL to run to the limit */
void loop_abandon(Checker *c);

/* ---- statement.c and iterate.c ---- */

Val *run_function_body(Checker *c, const Body *body);
Flow run_loop_body(Checker *c, const Body *body);
Val *eval_initialiser(Checker *c, const Stmt *stmt);
void poison_declared(Checker *c, const Stmt *let); /* after an error in it */

typedef Flow Action(Checker *c, void *context);
Flow unless_exited(Checker *c, Flow so_far, Action *action, void *context);
Flow absorb_exit(Checker *c, Flow flow, Flow exit);
Flow end_loop_with_exits(Checker *c, Loop *loop, Flow flow, Flow escaping, Value *go_on);

Flow run_for(Checker *c, const Stmt *stmt);
Val *eval_comprehension(Checker *c, const Expr *expr);
Val *eval_generator(Checker *c, const Expr *expr);

/* ---- expression.c ---- */

Val *eval(Checker *c, const Expr *expr);
Val *eval_open(Checker *c, const Expr *expr); /* the caller will settle it, or give it a type */
Val *apply_operator(Checker *c, Operator oper, Val *left, Val *right);
void warn_quotient(Checker *c, const Expr *operand, const Val *val, const Val *other);
bool names_builtin(Checker *c, const Expr *expr, const char *name);

/* ---- index.c and place.c ---- */

typedef struct {
    enum { AT_VALUE, AT_SLICE, AT_ELLIPSIS } kind;
    Val *start, *stop; /* `start` is the value of an AT_VALUE */
    int64_t step;
} At;
typedef Vec(At) Ats;

Ats eval_subscripts(Checker *c, const Expr *index);
int tuple_position(Checker *c, const Val *tuple, Ats ats);
Value *list_position(Checker *c, const Val *list, Ats ats);
Val *get_indexed(Checker *c, Val *base, Ats ats);
Val *update_tensor(Checker *c, Opcode code, Val *tensor, Ats ats, Val *value);
Val *row_of(Checker *c, Val *tensor, Value *index); /* unchecked */

typedef struct {
    const Expr *expr; /* a field or an index */
    Ats ats;
} Step;

/* A root and the steps from it. The root is a local name, a variable's content, or a value that cannot change. */
typedef struct {
    const Expr *root;
    Binding *binding;
    Val *variable, *value;
    Symbol *symbol;
    Vec(Step) steps;
} Place;

Place eval_place(Checker *c, const Expr *expr);
void place_add_field(Checker *c, Place *place, const Expr *field);
Val *place_read(Checker *c, const Place *place);
void expect_mutable(Checker *c, const Place *place);
const char *path_text(Checker *c, const Expr *expr); /* of names, fields and indices, for a message */
bool places_overlap(Checker *c, const Place *a, const Place *b);
void place_restore(Checker *c, const Place *place, Values lent, Val *value); /* after an inout call */
void run_assignment(Checker *c, const Stmt *stmt);

/* ---- annotation.c ---- */

typedef struct {
    const char *what;
    bool frees;         /* `_` marks a size that may change */
    bool is_checked;    /* already, so it only binds names */
    bool is_tangent;    /* the value is a tangent of the annotated type */
    bool binds_nothing; /* as for a result, unless C is to be told its sizes by name */
    bool in_list;
} Use;

Val *annotate(Checker *c, const Expr *type, Val *val, Use use);
void poison_annotation(Checker *c, const Expr *type, Val *poison); /* the names that it would have bound */
Val *store_annotated(Checker *c, Val *val); /* SETTLE_STORED, but the sizes that were freed stay so */
/* Binds the type letters of several annotations, from typed values before untyped ones. A value may be NULL. */
void bind_type_letters(Checker *c, const Params *params, Val *const *vals);
/* A stand-in of that type, or NULL if it is generic. `hints` are searched for instances of generic structs. */
Val *example_of(Checker *c, const Expr *type, Vals hints);
Val *declare_example(Checker *c, const Expr *type, Vals hints); /* the same, leaving its size names in scope */
Val *example_struct(Checker *c, const Val *named, Vals hints);
Val **example_fields(Checker *c, const Struct *structure); /* a type letter is f32; NULL for an open field */

/* ---- closure.c ---- */

Val *eval_closure(Checker *c, const Expr *expr);
void warn_if_stale(Checker *c, const Val *callee);
void warn_stale_capture(Checker *c, const struct Reliance *reliance);

/* ---- call.c, standard.c and instance.c ---- */

Val *eval_call(Checker *c, const Expr *expr);
Val *call_value(Checker *c, Val *callee, Arg *args, int count);
Val *call_with(Checker *c, Val *callee, Val *const *vals, int count);
Val *call_builtin(Checker *c, const char *name, Val *const *vals, int count);
int find_parameter(const Params *params, const char *label, int likely); /* or -1 */
/* The argument for each parameter, or NULL where one that has a default is left out. */
Arg **match_arguments(Checker *c, const Call *call, const char *name, const Params *params);
Val *eval_default(Checker *c, Unit *unit, const Expr *fallback);
void bind_parameters(Checker *c, Call *call, bool is_checked);
Val *run_call(Checker *c, Call *call, bool is_checked); /* in the current IR function */

Val *call_standard(Checker *c, Call *call);
Val *call_instance(Checker *c, Call *call);
/* Fills `func`, whose parameters are the leaves of `call`, with what `body` does. */
Instance *build_instance(Checker *c, Func *func, const Call *call, Val *(*body)(Checker *c, Call *call));
Values call_operands(Checker *c, const Call *call);
Val *take_results(Checker *c, const Instance *instance, Call *call, Value ***cursor);

/* Builds into another function, with nothing of the current one in reach. */
typedef struct {
    Builder b;
    Loop *loop;
    int trail;
} Context;
Context context_enter(Checker *c, Func *func);
void context_leave(Checker *c, Context outer);
Val *add_parameters(Checker *c, Val *like, const char *name);
void yield_results(Checker *c, Values results);

/* ---- struct.c ---- */

Val *construct(Checker *c, const Call *call);
/* A struct like `type`, whose items are held against the annotations of its fields. */
Val *fill_fields(Checker *c, const Val *type, Val **items);
int field_index(const Val *val, const char *name);        /* or -1 */
Callable *find_method(const Val *base, const char *name); /* or NULL */
Val *get_field(Checker *c, Val *base, const char *name);  /* a method comes bound to `base` */

/* ---- derivative.c, custom_derivative.c and whole.c ---- */

/* Checks a tangent that the user gives against one of the right shapes, and appends its float leaves. */
void add_given_tangent(Checker *c, Val *like, Val *given, const char *what, bool unit_is_zero, Values *floats);
void add_site(Checker *c, Op *op);
void add_custom_derivative(Checker *c, void *instance);
void add_custom_derivatives(Checker *c, const Op *call, int order);
void check_whole_program(Checker *c);

/* ---- builtins.c, text.c and files.c ---- */

Vals argument_values(Checker *c, const Call *call, int first);
Val *join_strings(Checker *c, Val *const *strings, int count);
Val *load_as(Checker *c, const Val *open_load, Val *like, bool exists); /* else `like` is only a type */

/* ---- export.c: filling in CheckOptions.interface ---- */

void describe_export(Checker *c, const FuncDecl *decl, const Instance *instance);
void describe_sources(Checker *c);

/* ---- unit.c, global.c and program.c ---- */

Callable *native_callable(Checker *c, const Native *native);
Symbol *add_symbol(Checker *c, Unit *unit, Name name, Val *value);
void remove_func(Checker *c, const Func *func);
Unit *load_program(Checker *c, const char *path, const char *text, size_t length);
const char *std_module_declaring(Checker *c, const char *name); /* or NULL */
void initialise_globals(Checker *c);
Val *symbol_value(Checker *c, Symbol *symbol);
Val *symbol_variable(Checker *c, Symbol *symbol);

/* Each table ends in a zeroed entry. */
extern const Native builtin_natives[], derivative_natives[], text_natives[], file_natives[], intrinsic_natives[];

/* ---- names.c: what the syntax alone says ---- */

Names free_names(Checker *c, const Expr *expr);
void pattern_names(Checker *c, const Expr *pattern, Exprs *names);
Exprs top_level_names_used(Checker *c, const FuncDecl *decl);
void warn_unused_names(Checker *c, const Unit *unit);
