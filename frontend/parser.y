/* TL's grammar. Types and assignment targets are parsed as expressions, and closures only at the loosest level, which
 * keeps it LALR(1). frontend/parse.c decides which line ends become a LINE_END, and frontend/ast_build.c makes the
 * nodes. */

%require "3.8"
%expect 0
%define api.pure full
%define api.prefix {tl_}
%define api.header.include {"frontend/parser.h"}
%define api.token.prefix {TOKEN_}
%define api.value.type union
%define api.location.type {Loc}
%define parse.error custom
%define parse.lac full /* so that an error lists exactly the tokens that could stand there */
%locations
%param {Parser *parser}

%code requires {
#include "frontend/ast_build.h"
}

%code {
#include "frontend/parse_state.h"

#define YYMAXDEPTH (8 * MAX_SYNTAX_DEPTH)
#define YYLLOC_DEFAULT(loc, rhs, count) ((loc) = YYRHSLOC((rhs), (count) ? 1 : 0))

#define PUSH(vec, item) vec_push(parser->arena, &(vec), item)

/* The action of an `error` rule. */
#define RECOVER()                             \
    do {                                      \
        if (!parser_skip_statement(parser))   \
            YYABORT;                          \
        yyclearin;                            \
        yyerrok;                              \
    } while (0)

/* Syntax errors go to yyreport_syntax_error, so this hears only of a full stack. */
static void yyerror(const Loc *loc, Parser *parser, const char *message)
{
    (void)message;
    parser_too_deep(parser, *loc);
}
}

%token <Name> NAME "name" STRING "string"
%token <Expr *> NUMBER "number"
%token TWO_TO_THE_63 "2**63" /* fits an i64 only after a minus */
%token LINE_END "line-end" END 0 "file-end" INVALID "invalid"
%token BREAK "break" CONTINUE "continue" ELSE "else" EXPORT "export" EXTERN "extern" FALSE "false" FOR "for"
%token FUNC "func" IF "if" IMPORT "import" IN "in" INOUT "inout" LET "let" ON "on" RETURN "return" STRUCT "struct"
%token TRUE "true" VAR "var" WHILE "while"
%token CHECKPOINT "@checkpoint" DERIVATIVE "@derivative" DIFFERENTIABLE "@differentiable"
%token NO_DERIVATIVE "@no_derivative" PURE "@pure"
%token OR "||" AND "&&" EQ "==" NE "!=" LE "<=" GE ">=" SHL "<<" SHR ">>" POW "**"
%token ADD_ASSIGN "+=" SUB_ASSIGN "-=" MUL_ASSIGN "*=" DIV_ASSIGN "/=" MOD_ASSIGN "%="
%token ARROW "->" RANGE ".." ELLIPSIS "..."

%left "||"
%left "&&"
%left "==" "!=" '<' "<=" '>' ">=" /* a chain is parsed, so that its error can say what is wrong */
%left '|'
%left '^'
%left '&'
%left "<<" ">>"
%left '+' '-'
%left '*' '/' '%' '@'
%precedence PREFIX
%right "**"

%type <StructDecl *> struct members
%type <FuncDecl *> function signature
%type <Attributes> attributes
%type <Attribute> attribute
%type <Params> params param_list
%type <Param> param field binding
%type <Body> body closure_body
%type <Stmts> stmts
%type <Stmt *> simple_stmt block_stmt let if
%type <Operator> assignment
%type <Clauses> clauses
%type <Clause> clause
%type <Arguments> arguments argument_list
%type <Argument> argument passed
%type <Exprs> exprs subscripts subscript_list patterns pattern_list closure_params
%type <Expr *> expr optional_expr operation postfix primary subscript pattern annotation result fallback

%%

/* ---- Declarations ---- */

file: declarations | declarations simple_declaration;

declarations
    : %empty
    | declarations end
    | declarations simple_declaration end
    | declarations block_declaration
    ;

end: LINE_END | ';';
optional_comma: %empty | ',';

simple_declaration
    : "import" NAME                         { PUSH(parser->source->imports, ((Import){$2, false})); }
    | "import" STRING                       { PUSH(parser->source->imports, ((Import){$2, true})); }
    | let                                   { PUSH(parser->source->globals, $1); }
    | attributes "extern" "func" signature  { PUSH(parser->source->funcs, ast_extern(parser, $1, $4)); }
    | error                                 { RECOVER(); }
    ;

block_declaration
    : struct                                { PUSH(parser->source->structs, $1); }
    | attributes function                   { PUSH(parser->source->funcs, ast_function(parser, $1, $2)); }
    | attributes "export" function          { $3->is_exported = true;
                                              PUSH(parser->source->funcs, ast_function(parser, $1, $3)); }
    ;

attributes
    : %empty                                { $$ = (Attributes){0}; }
    | attributes attribute                  { $$ = $1; PUSH($$, $2); }
    ;

attribute
    : "@checkpoint"                         { $$ = (Attribute){ATTRIBUTE_CHECKPOINT, @1, NULL}; }
    | "@differentiable"                     { $$ = (Attribute){ATTRIBUTE_DIFFERENTIABLE, @1, NULL}; }
    | "@no_derivative"                      { $$ = (Attribute){ATTRIBUTE_NO_DERIVATIVE, @1, NULL}; }
    | "@pure"                               { $$ = (Attribute){ATTRIBUTE_PURE, @1, NULL}; }
    | "@derivative" '(' NAME ':' expr optional_comma ')' optional_line_end
                                            { parser_expect_word(parser, $3, "of");
                                              $$ = (Attribute){ATTRIBUTE_DERIVATIVE, @1, $5}; }
    ;

optional_line_end: %empty | LINE_END;

function: "func" signature body             { $$ = $2; $$->body = $3; };

signature: NAME '(' params ')' result       { $$ = arena_new(parser->arena, FuncDecl);
                                              *$$ = (FuncDecl){.name = $1, .params = $3, .result = $5}; };

params
    : %empty                                { $$ = (Params){0}; }
    | param_list optional_comma
    ;

param_list
    : param                                 { $$ = (Params){0}; PUSH($$, $1); }
    | param_list ',' param                  { $$ = $1; PUSH($$, $3); }
    ;

param
    : binding
    | "inout" binding                       { $$ = $2; $$.is_inout = true; }
    ;

binding: NAME annotation fallback           { $$ = (Param){.name = $1, .type = $2, .fallback = $3}; };

annotation: %empty { $$ = NULL; } | ':' postfix  { $$ = $2; };
result:     %empty { $$ = NULL; } | "->" postfix { $$ = $2; };
fallback:   %empty { $$ = NULL; } | '=' expr     { $$ = $2; };

struct
    : members '}'
    | members field '}'                     { $$ = $1; PUSH($$->fields, $2); }
    ;

members
    : "struct" NAME '{'                     { $$ = arena_new(parser->arena, StructDecl); $$->name = $2; }
    | members separator
    | members field separator               { $$ = $1; PUSH($$->fields, $2); }
    | members attributes function           { $$ = $1; PUSH($$->methods, ast_function(parser, $2, $3)); }
    ;

separator: end | ',';

field
    : attributes binding                    { $$ = ast_struct_field(parser, $1, $2); }
    | error                                 { RECOVER(); $$ = (Param){0}; }
    ;

/* ---- Statements ---- */

body
    : '{' stmts '}'                         { $$ = (Body){$2, @1, @3}; }
    | '{' stmts simple_stmt '}'             { PUSH($2, $3); $$ = (Body){$2, @1, @4}; }
    ;

stmts
    : %empty                                { $$ = (Stmts){0}; }
    | stmts end
    | stmts simple_stmt end                 { $$ = $1; PUSH($$, $2); }
    | stmts block_stmt                      { $$ = $1; PUSH($$, $2); }
    ;

simple_stmt
    : let
    | expr                                  { $$ = ast_call_stmt(parser, $1); }
    | expr assignment expr                  { $$ = STMT(STMT_ASSIGN, @2, .oper = $2, .target = $1, .value = $3); }
    | "return" optional_expr                { $$ = STMT(STMT_RETURN, @1, .value = $2); }
    | "break"                               { $$ = STMT(STMT_BREAK, @1); }
    | "continue"                            { $$ = STMT(STMT_CONTINUE, @1); }
    | error                                 { RECOVER(); $$ = STMT(STMT_RETURN, @1); }
    ;

let
    : "let" pattern annotation '=' expr     { $$ = STMT(STMT_LET, @1, .pattern = $2, .type = $3, .value = $5); }
    | "var" pattern annotation '=' expr     { $$ = STMT(STMT_LET, @1, .pattern = $2, .type = $3, .value = $5);
                                              $$->is_var = true; }
    ;

assignment
    : '='                                   { $$ = OPER_NONE; }
    | "+="                                  { $$ = OPER_ADD; }
    | "-="                                  { $$ = OPER_SUB; }
    | "*="                                  { $$ = OPER_MUL; }
    | "/="                                  { $$ = OPER_DIV; }
    | "%="                                  { $$ = OPER_MOD; }
    ;

block_stmt
    : if
    | "while" expr body                     { $$ = STMT(STMT_WHILE, @1, .value = $2, .body = $3); }
    | "for" clause body                     { $$ = STMT(STMT_FOR, @1, .pattern = $2.pattern, .value = $2.source,
                                                        .body = $3); }
    | "on" NAME body                        { $$ = ast_on(parser, @1, $2, NULL, $3); }
    | "on" NAME '(' expr ')' body           { $$ = ast_on(parser, @1, $2, $4, $6); }
    ;

if
    : "if" expr body                        { $$ = STMT(STMT_IF, @1, .value = $2, .body = $3); }
    | "if" expr body "else" body            { $$ = STMT(STMT_IF, @1, .value = $2, .body = $3, .otherwise = $5); }
    | "if" expr body "else" if              { $$ = STMT(STMT_IF, @1, .value = $2, .body = $3,
                                                        .otherwise = ast_body_of(parser, $5)); }
    ;

clause
    : pattern "in" expr                     { $$ = (Clause){$1, $3}; }
    | pattern "in" expr ".." expr           { $$ = (Clause){$1, EXPR(EXPR_RANGE, @4, .operands = {$3, $5})}; }
    ;

pattern
    : NAME                                  { $$ = EXPR(EXPR_NAME, @1, .text = $1.text); }
    | '(' ')'                               { $$ = EXPR(EXPR_TUPLE, @1); }
    | '(' pattern_list ')'                  { $$ = ast_parenthesised(parser, @1, $2); }
    | '(' pattern_list ',' ')'              { $$ = EXPR(EXPR_TUPLE, @1, .items = $2); }
    ;

patterns
    : %empty                                { $$ = (Exprs){0}; }
    | pattern_list optional_comma
    ;

pattern_list
    : pattern                               { $$ = (Exprs){0}; PUSH($$, $1); }
    | pattern_list ',' pattern              { $$ = $1; PUSH($$, $3); }
    ;

/* ---- Expressions ---- */

expr
    : operation
    | operation '?' expr ':' expr           { $$ = EXPR(EXPR_CONDITIONAL, @2, .operands = {$1, $3, $5}); }
    | closure_params closure_body           { $$ = ast_closure(parser, @1, $1, $2); }
    ;

optional_expr: %empty { $$ = NULL; } | expr;

closure_params
    : "||"                                  { $$ = (Exprs){0}; }
    | '|' patterns '|'                      { $$ = $2; }
    ;

closure_body
    : body
    | expr                                  { $$ = ast_body_of(parser, STMT(STMT_RETURN, @1, .value = $1)); }
    ;

operation
    : postfix
    | operation "||" operation              { $$ = ast_binary(parser, @2, OPER_LOGICAL_OR, $1, $3); }
    | operation "&&" operation              { $$ = ast_binary(parser, @2, OPER_LOGICAL_AND, $1, $3); }
    | operation "==" operation              { $$ = ast_binary(parser, @2, OPER_EQ, $1, $3); }
    | operation "!=" operation              { $$ = ast_binary(parser, @2, OPER_NE, $1, $3); }
    | operation '<' operation               { $$ = ast_binary(parser, @2, OPER_LT, $1, $3); }
    | operation "<=" operation              { $$ = ast_binary(parser, @2, OPER_LE, $1, $3); }
    | operation '>' operation               { $$ = ast_binary(parser, @2, OPER_GT, $1, $3); }
    | operation ">=" operation              { $$ = ast_binary(parser, @2, OPER_GE, $1, $3); }
    | operation '|' operation               { $$ = ast_binary(parser, @2, OPER_OR, $1, $3); }
    | operation '^' operation               { $$ = ast_binary(parser, @2, OPER_XOR, $1, $3); }
    | operation '&' operation               { $$ = ast_binary(parser, @2, OPER_AND, $1, $3); }
    | operation "<<" operation              { $$ = ast_binary(parser, @2, OPER_SHL, $1, $3); }
    | operation ">>" operation              { $$ = ast_binary(parser, @2, OPER_SHR, $1, $3); }
    | operation '+' operation               { $$ = ast_binary(parser, @2, OPER_ADD, $1, $3); }
    | operation '-' operation               { $$ = ast_binary(parser, @2, OPER_SUB, $1, $3); }
    | operation '*' operation               { $$ = ast_binary(parser, @2, OPER_MUL, $1, $3); }
    | operation '/' operation               { $$ = ast_binary(parser, @2, OPER_DIV, $1, $3); }
    | operation '%' operation               { $$ = ast_binary(parser, @2, OPER_MOD, $1, $3); }
    | operation '@' operation               { $$ = ast_binary(parser, @2, OPER_MATMUL, $1, $3); }
    | operation "**" operation              { $$ = ast_binary(parser, @2, OPER_POW, $1, $3); }
    | '-' operation %prec PREFIX            { $$ = EXPR(EXPR_UNARY, @1, .oper = OPER_NEG, .operands = {$2}); }
    | '!' operation %prec PREFIX            { $$ = EXPR(EXPR_UNARY, @1, .oper = OPER_NOT, .operands = {$2}); }
    | '-' TWO_TO_THE_63                     { $$ = EXPR(EXPR_INT, @1, .integer = INT64_MIN); }
    ;

postfix
    : primary
    | postfix '(' arguments ')'             { $$ = ast_call(parser, $1, $3); }
    | postfix '(' expr "for" clauses optional_comma ')'
                                            { $$ = ast_generator_call(parser, $1, $3, $5); }
    | postfix '[' subscripts ']'            { $$ = EXPR(EXPR_INDEX, @2, .operands = {$1}, .items = $3); }
    | postfix '.' NAME                      { $$ = EXPR(EXPR_FIELD, @3, .operands = {$1}, .text = $3.text); }
    ;

primary
    : NUMBER
    | NAME                                  { $$ = EXPR(EXPR_NAME, @1, .text = $1.text); }
    | STRING                                { $$ = EXPR(EXPR_STRING, @1, .text = $1.text); }
    | "true"                                { $$ = EXPR(EXPR_BOOL, @1, .truth = true); }
    | "false"                               { $$ = EXPR(EXPR_BOOL, @1, .truth = false); }
    | '(' ')'                               { $$ = EXPR(EXPR_TUPLE, @1); }
    | '(' exprs ')'                         { $$ = ast_parenthesised(parser, @1, $2); }
    | '(' exprs ',' ')'                     { $$ = EXPR(EXPR_TUPLE, @1, .items = $2); }
    | '[' ']'                               { $$ = EXPR(EXPR_TENSOR, @1); }
    | '[' exprs optional_comma ']'          { $$ = EXPR(EXPR_TENSOR, @1, .items = $2); }
    | '[' expr "for" clauses optional_comma ']'
                                            { $$ = EXPR(EXPR_COMPREHENSION, @1, .operands = {$2}, .clauses = $4); }
    ;

exprs
    : expr                                  { $$ = (Exprs){0}; PUSH($$, $1); }
    | exprs ',' expr                        { $$ = $1; PUSH($$, $3); }
    ;

clauses
    : clause                                { $$ = (Clauses){0}; PUSH($$, $1); }
    | clauses ',' clause                    { $$ = $1; PUSH($$, $3); }
    ;

arguments
    : %empty                                { $$ = (Arguments){0}; }
    | argument_list optional_comma
    ;

argument_list
    : argument                              { $$ = (Arguments){0}; PUSH($$, $1); }
    | argument_list ',' argument            { $$ = $1; PUSH($$, $3); }
    ;

argument
    : passed
    | NAME ':' passed                       { $$ = $3; $$.label = $1; $$.loc = @1; }
    ;

passed
    : expr                                  { $$ = (Argument){.value = $1, .loc = @1}; }
    | '&' expr                              { $$ = (Argument){.value = $2, .is_inout = true, .loc = @1}; }
    ;

subscripts
    : %empty                                { $$ = (Exprs){0}; }
    | subscript_list optional_comma
    ;

subscript_list
    : subscript                             { $$ = (Exprs){0}; PUSH($$, $1); }
    | subscript_list ',' subscript          { $$ = $1; PUSH($$, $3); }
    ;

subscript
    : expr
    | "..."                                 { $$ = EXPR(EXPR_ELLIPSIS, @1); }
    | optional_expr ':' optional_expr       { $$ = EXPR(EXPR_SLICE, @2, .operands = {$1, $3}); }
    | optional_expr ':' optional_expr ':' optional_expr
                                            { $$ = EXPR(EXPR_SLICE, @2, .operands = {$1, $3, $5}); }
    ;

%%

static int yyreport_syntax_error(const yypcontext_t *context, Parser *parser)
{
    yysymbol_kind_t symbols[YYNTOKENS];
    const char *expected[YYNTOKENS];
    int count = yypcontext_expected_tokens(context, symbols, YYNTOKENS);
    if (count < 0)
        return count;

    for (int i = 0; i < count; i++)
        expected[i] = yysymbol_name(symbols[i]);
    parser_report_unexpected(parser, expected, count);
    return 0;
}
