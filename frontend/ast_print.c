/* Prints the syntax tree. Declarations and statements get a line each, indented under their parent. Expressions are
 * written in prefix form, so that `a + b * c` is `(+ a (* b c))`. */
#include "frontend/ast.h"

#include "ir/print.h"
#include "runtime/dtype.h"

#include <inttypes.h>

typedef struct {
    FILE *out;
    int depth;
} Printer;

const char *operator_text(Operator oper)
{
    static const char *const texts[OPER_COUNT] = {
        [OPER_NONE] = "",  [OPER_LOGICAL_OR] = "||", [OPER_LOGICAL_AND] = "&&", [OPER_EQ] = "==",  [OPER_NE] = "!=",
        [OPER_LT] = "<",   [OPER_LE] = "<=",         [OPER_GT] = ">",           [OPER_GE] = ">=",  [OPER_OR] = "|",
        [OPER_XOR] = "^",  [OPER_AND] = "&",         [OPER_SHL] = "<<",         [OPER_SHR] = ">>", [OPER_ADD] = "+",
        [OPER_SUB] = "-",  [OPER_MUL] = "*",         [OPER_DIV] = "/",          [OPER_MOD] = "%",  [OPER_MATMUL] = "@",
        [OPER_POW] = "**", [OPER_NEG] = "-",         [OPER_NOT] = "!",
    };
    return texts[oper];
}

static void print_expr(Printer *printer, const Expr *expr);
static void print_body(Printer *printer, Body body);

static void start_line(const Printer *printer, const char *word)
{
    fprintf(printer->out, "\n%*s%s", 2 * printer->depth, "", word);
}

/* ---- Expressions ---- */

/* Prints nothing, not even `before`, for an absent expression. */
static void print_after(Printer *printer, const char *before, const Expr *expr)
{
    if (!expr)
        return;
    fputs(before, printer->out);
    print_expr(printer, expr);
}

static void print_arguments(Printer *printer, Arguments args)
{
    for (int i = 0; i < args.count; i++) {
        if (args.at[i].label.text)
            fprintf(printer->out, " %s:", args.at[i].label.text);
        print_after(printer, args.at[i].is_inout ? " &" : " ", args.at[i].value);
    }
}

/* What stands between the parentheses of an expression that has parts. */
static void print_compound(Printer *printer, const Expr *expr)
{
    static const char *const heads[] = {
        [EXPR_TUPLE] = "tuple",     [EXPR_TENSOR] = "tensor",      [EXPR_CONDITIONAL] = "?",
        [EXPR_CALL] = "call",       [EXPR_INDEX] = "index",        [EXPR_FIELD] = "field",
        [EXPR_CLOSURE] = "closure", [EXPR_SLICE] = "slice",        [EXPR_COMPREHENSION] = "comprehension",
        [EXPR_RANGE] = "..",        [EXPR_GENERATOR] = "generator"};
    fputs(expr->oper ? operator_text(expr->oper) : heads[expr->kind], printer->out);
    for (int i = 0; i < MOST_OPERANDS; i++) {
        fputs(expr->kind == EXPR_SLICE && !expr->operands[i] ? " nil" : "", printer->out);
        print_after(printer, " ", expr->operands[i]);
    }
    for (int i = 0; i < expr->items.count; i++)
        print_after(printer, " ", expr->items.at[i]);

    if (expr->kind == EXPR_CALL)
        print_arguments(printer, expr->args);
    if (expr->kind == EXPR_FIELD)
        fprintf(printer->out, " %s", expr->text);
    if (expr->kind == EXPR_CLOSURE)
        print_body(printer, *expr->body);
    for (int i = 0; has_clauses(expr) && i < expr->clauses.count; i++) {
        print_after(printer, " for ", expr->clauses.at[i].pattern);
        print_after(printer, " in ", expr->clauses.at[i].source);
    }
}

static void print_expr(Printer *printer, const Expr *expr)
{
    FILE *out = printer->out;
    char number[SCALAR_TEXT_BYTES];
    switch (expr->kind) {
    case EXPR_INT: fprintf(out, "%" PRId64, expr->integer); break;
    case EXPR_FLOAT: fputs(scalar_text(number, DT_F64, (Scalar){.f = expr->number}), out); break;
    case EXPR_BOOL: fputs(expr->truth ? "true" : "false", out); break;
    case EXPR_STRING: print_quoted(out, expr->text); break;
    case EXPR_NAME: fputs(expr->text, out); break;
    case EXPR_ELLIPSIS: fputs("...", out); break;
    default:
        fputc('(', out);
        print_compound(printer, expr);
        fputc(')', out);
    }
}

/* ---- Statements ---- */

static void print_stmt(Printer *printer, const Stmt *stmt)
{
    static const char *const words[] = {
        [STMT_LET] = "let",     [STMT_ASSIGN] = "assign",    [STMT_CALL] = "", [STMT_IF] = "if",
        [STMT_WHILE] = "while", [STMT_FOR] = "for",          [STMT_ON] = "on", [STMT_RETURN] = "return",
        [STMT_BREAK] = "break", [STMT_CONTINUE] = "continue"};
    start_line(printer, stmt->is_var ? "var" : words[stmt->kind]);
    print_after(printer, " ", stmt->pattern ? stmt->pattern : stmt->target);
    print_after(printer, ": ", stmt->type);
    if (stmt->kind == STMT_LET || stmt->kind == STMT_ASSIGN)
        fprintf(printer->out, " %s=", operator_text(stmt->oper));
    if (stmt->kind == STMT_FOR)
        fputs(" in", printer->out);
    if (stmt->kind == STMT_ON)
        fputs(stmt->value ? " device" : " host", printer->out);
    print_after(printer, stmt->kind == STMT_CALL ? "" : " ", stmt->value);
    print_body(printer, stmt->body);
    if (stmt->otherwise.stmts.count > 0)
        start_line(printer, "else");
    print_body(printer, stmt->otherwise);
}

static void print_body(Printer *printer, Body body)
{
    printer->depth++;
    for (int i = 0; i < body.stmts.count; i++)
        print_stmt(printer, body.stmts.at[i]);
    printer->depth--;
}

/* ---- Declarations ---- */

static void print_flag(const Printer *printer, bool is_set, const char *word)
{
    if (is_set)
        fprintf(printer->out, " %s", word);
}

static void print_params(Printer *printer, const char *word, Params params)
{
    printer->depth++;
    for (int i = 0; i < params.count; i++) {
        const Param *param = &params.at[i];
        start_line(printer, word);
        print_flag(printer, param->is_inout, "inout");
        print_flag(printer, param->is_no_derivative, "@no_derivative");
        fprintf(printer->out, " %s", param->name.text);
        print_after(printer, ": ", param->type);
        print_after(printer, " = ", param->fallback);
    }
    printer->depth--;
}

static void print_funcs(Printer *printer, FuncDecls funcs)
{
    printer->depth++;
    FOR_EACH (func, funcs) {
        start_line(printer, "func ");
        fputs(func->name.text, printer->out);
        print_flag(printer, func->is_extern, "extern");
        print_flag(printer, func->is_exported, "export");
        print_flag(printer, func->is_pure, "@pure");
        print_flag(printer, func->is_checkpoint, "@checkpoint");
        print_flag(printer, func->is_differentiable, "@differentiable");
        print_after(printer, " @derivative of ", func->derivative_of);
        print_after(printer, " -> ", func->result);
        print_params(printer, "param", func->params);
        print_body(printer, func->body);
    }
    printer->depth--;
}

void ast_print(FILE *out, const SourceFile *source)
{
    fputs("file ", out);
    print_quoted(out, source->file);

    Printer printer = {out, 1};
    for (int i = 0; i < source->imports.count; i++) {
        const Import *import = &source->imports.at[i];
        start_line(&printer, "import ");
        if (import->is_path)
            print_quoted(out, import->name.text);
        else
            fputs(import->name.text, out);
    }
    FOR_EACH (decl, source->structs) {
        start_line(&printer, "struct ");
        fputs(decl->name.text, out);
        print_params(&printer, "field", decl->fields);
        print_funcs(&printer, decl->methods);
    }

    printer.depth = 0;
    print_body(&printer, (Body){.stmts = source->globals});
    print_funcs(&printer, source->funcs);
    fputc('\n', out);
}
