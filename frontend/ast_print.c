/* Prints the syntax tree. Declarations and statements get a line each, indented under their parent. Expressions are
 * written in prefix form, so that `a + b * c` is `(+ a (* b c))`. */
#include "frontend/ast.h"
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

static void print_string(FILE *out, const char *text)
{
    fputc('"', out);
    for (; *text; text++) {
        switch (*text) {
        case '\n': fputs("\\n", out); break;
        case '\t': fputs("\\t", out); break;
        case '"': fputs("\\\"", out); break;
        case '\\': fputs("\\\\", out); break;
        default: fputc(*text, out);
        }
    }
    fputc('"', out);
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

/* An absent part of a slice is `nil`. */
static void print_parts(Printer *printer, const char *head, Expr *const *parts, int count)
{
    fputs(head, printer->out);
    for (int i = 0; i < count; i++) {
        fputs(parts[i] ? " " : " nil", printer->out);
        print_after(printer, "", parts[i]);
    }
}

static void print_arguments(Printer *printer, Arguments args)
{
    for (int i = 0; i < args.count; i++) {
        if (args.at[i].label.text)
            fprintf(printer->out, " %s:", args.at[i].label.text);
        print_after(printer, args.at[i].is_inout ? " &" : " ", args.at[i].value);
    }
}

static void print_clause(Printer *printer, Clause clause)
{
    print_after(printer, "for ", clause.pattern);
    print_after(printer, " in ", clause.source);
}

/* What stands between the parentheses of an expression that has parts. */
static void print_compound(Printer *printer, const Expr *expr)
{
    switch (expr->kind) {
    case EXPR_TUPLE: print_parts(printer, "tuple", expr->items.at, expr->items.count); break;
    case EXPR_TENSOR: print_parts(printer, "tensor", expr->items.at, expr->items.count); break;
    case EXPR_UNARY: print_parts(printer, operator_text(expr->unary.oper), &expr->unary.operand, 1); break;
    case EXPR_BINARY:
        print_parts(printer, operator_text(expr->binary.oper), (Expr *[]){expr->binary.left, expr->binary.right}, 2);
        break;
    case EXPR_CONDITIONAL:
        print_parts(printer, "?",
                    (Expr *[]){expr->conditional.condition, expr->conditional.then, expr->conditional.otherwise}, 3);
        break;
    case EXPR_CALL:
        print_after(printer, "call ", expr->call.callee);
        print_arguments(printer, expr->call.args);
        break;
    case EXPR_INDEX:
        print_after(printer, "index ", expr->index.base);
        print_parts(printer, "", expr->index.subscripts.at, expr->index.subscripts.count);
        break;
    case EXPR_FIELD:
        print_after(printer, "field ", expr->field.base);
        fprintf(printer->out, " %s", expr->field.name);
        break;
    case EXPR_CLOSURE:
        print_parts(printer, "closure", expr->closure.params.at, expr->closure.params.count);
        print_body(printer, expr->closure.body);
        break;
    case EXPR_COMPREHENSION:
    case EXPR_GENERATOR:
        print_after(printer, expr->kind == EXPR_GENERATOR ? "generator " : "comprehension ",
                    expr->comprehension.element);
        for (int i = 0; i < expr->comprehension.clauses.count; i++) {
            fputc(' ', printer->out);
            print_clause(printer, expr->comprehension.clauses.at[i]);
        }
        break;
    case EXPR_SLICE:
        print_parts(printer, "slice", (Expr *[]){expr->slice.start, expr->slice.stop, expr->slice.step}, 3);
        break;
    case EXPR_RANGE: print_parts(printer, "..", (Expr *[]){expr->range.start, expr->range.stop}, 2); break;
    default: break;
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
    case EXPR_STRING: print_string(out, expr->text); break;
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
    start_line(printer, "");
    switch (stmt->kind) {
    case STMT_LET:
        print_after(printer, stmt->let.is_var ? "var " : "let ", stmt->let.pattern);
        print_after(printer, ": ", stmt->let.type);
        print_after(printer, " = ", stmt->let.value);
        break;
    case STMT_ASSIGN:
        print_after(printer, "assign ", stmt->assign.target);
        fprintf(printer->out, " %s= ", operator_text(stmt->assign.oper));
        print_expr(printer, stmt->assign.value);
        break;
    case STMT_CALL: print_expr(printer, stmt->value); break;
    case STMT_IF:
        print_after(printer, "if ", stmt->branch.condition);
        print_body(printer, stmt->branch.then);
        if (stmt->branch.otherwise.stmts.count > 0)
            start_line(printer, "else");
        print_body(printer, stmt->branch.otherwise);
        break;
    case STMT_WHILE:
        print_after(printer, "while ", stmt->while_loop.condition);
        print_body(printer, stmt->while_loop.body);
        break;
    case STMT_FOR:
        print_clause(printer, stmt->for_loop.clause);
        print_body(printer, stmt->for_loop.body);
        break;
    case STMT_ON:
        fputs(stmt->on.ordinal ? "on device" : "on host", printer->out);
        print_after(printer, " ", stmt->on.ordinal);
        print_body(printer, stmt->on.body);
        break;
    case STMT_RETURN:
        fputs("return", printer->out);
        print_after(printer, " ", stmt->value);
        break;
    case STMT_BREAK: fputs("break", printer->out); break;
    case STMT_CONTINUE: fputs("continue", printer->out); break;
    }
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
    for (int i = 0; i < funcs.count; i++) {
        const FuncDecl *func = funcs.at[i];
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
    print_string(out, source->file);

    Printer printer = {out, 1};
    for (int i = 0; i < source->imports.count; i++) {
        const Import *import = &source->imports.at[i];
        start_line(&printer, "import ");
        if (import->is_path)
            print_string(out, import->name.text);
        else
            fputs(import->name.text, out);
    }
    for (int i = 0; i < source->structs.count; i++) {
        const StructDecl *decl = source->structs.at[i];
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
