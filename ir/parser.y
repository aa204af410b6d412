/* The grammar of `.tir`. It knows no op but `loop` and `map`, which name their regions' arguments. */
%require "3.8"
%define api.pure full
%define api.prefix {tir_}
%define api.token.prefix {TOKEN_}
%define api.location.type {Loc}
%define parse.error detailed
%define parse.lac full
%locations
%expect 0
%param {void *scanner}
%parse-param {Reader *r}

%code requires {
#include "ir/reader.h"
}

%code {
#include "ir/lexer.h"

#include <string.h>

/* Bounds the nesting of regions and types, at some thousands. */
#define YYMAXDEPTH 20000
#define YYLLOC_DEFAULT(current, rhs, count) ((current) = YYRHSLOC(rhs, (count) ? 1 : 0))

static void tir_error(const Loc *loc, void *scanner, Reader *r, const char *message)
{
    (void)scanner;
    reader_error(r, *loc, "%s", strcmp(message, "memory exhausted") == 0 ? "the nesting is too deep" : message);
}

static Operand value_operand(Loc loc, Value *value)
{
    return (Operand){.kind = OPERAND_VALUE, .loc = loc, .value = value};
}
}

%union {
    int64_t integer;
    double real;
    DType dtype;
    Loc loc;
    Word word;
    Words words;
    Ints ints;
    Operand operand;
    WrittenSize size;
    WrittenSizes sizes;
    WrittenType written;
    const Type *type;
    Attribute attribute;
    Attributes attributes;
}

%token NEWLINE "end of line" ARROW "'->'" SPAN "'+:'"
%token AT "'at'" BY "'by'" DERIVATIVE "'derivative'" ELSE "'else'" FALSE "'false'" FUNC "'func'" LIST "'list'"
%token MODULE "'module'" RECORD "'record'" STR "'str'" TRUE "'true'" VARIABLE "'variable'"
%token <word> LOOP "'loop'" MAP "'map'" NONE "'none'"
%token <word> WORD "word" LABEL "label" VALUE "value" GLOBAL "function name" TEXT "text"
%token <integer> INTEGER "integer"
%token <real> REAL "float"
%token <dtype> DTYPE "element type"

%type <loc> location
%type <word> definition
%type <words> results result_names
%type <ints> ints int_list
%type <operand> operand number
%type <size> size
%type <sizes> sizes
%type <written> type
%type <type> plain_type
%type <attribute> attribute labelled
%type <attributes> attributes labels

%%

file
    : %empty
    | file NEWLINE
    | file MODULE attributes NEWLINE { read_header(r, @2, $3); }
    | file func NEWLINE
    ;

/* ---- Attributes ---- */

attributes
    : %empty               { $$ = (Attributes){0}; }
    | attributes attribute { $$ = $1; vec_push(&r->arena, &$$, $2); }
    ;

attribute
    : WORD { $$ = (Attribute){.kind = ATTRIBUTE_FLAG, .name = $1}; }
    | labelled
    ;

labels
    : %empty          { $$ = (Attributes){0}; }
    | labels labelled { $$ = $1; vec_push(&r->arena, &$$, $2); }
    ;

labelled
    : LABEL INTEGER      { $$ = (Attribute){.kind = ATTRIBUTE_INT, .name = $1}; vec_push(&r->arena, &$$.ints, $2); }
    | LABEL '[' ints ']' { $$ = (Attribute){.kind = ATTRIBUTE_LIST, .name = $1, .ints = $3}; }
    | LABEL WORD         { $$ = (Attribute){.kind = ATTRIBUTE_WORD, .name = $1, .word = $2}; }
    | LABEL NONE         { $$ = (Attribute){.kind = ATTRIBUTE_WORD, .name = $1, .word = $2}; }
    | LABEL GLOBAL       { $$ = (Attribute){.kind = ATTRIBUTE_FUNC, .name = $1, .word = $2}; }
    ;

ints
    : %empty { $$ = (Ints){0}; }
    | int_list
    ;

int_list
    : INTEGER              { $$ = (Ints){0}; vec_push(&r->arena, &$$, $1); }
    | int_list ',' INTEGER { $$ = $1; vec_push(&r->arena, &$$, $3); }
    ;

location
    : AT '(' ')'                              { $$ = (Loc){0}; }
    | AT '(' TEXT ',' INTEGER ',' INTEGER ')' { $$ = read_location(r, $3, $5, $7); }
    ;

/* ---- Types and operands ---- */

type
    : DTYPE                       { $$ = read_tensor_type(r, @1, $1, (WrittenSizes){0}); }
    | DTYPE '[' sizes ']'         { $$ = read_tensor_type(r, @1, $1, $3); }
    | STR                         { $$ = (WrittenType){.loc = @1, .type = type_string(r->module)}; }
    | RECORD                      { $$ = (WrittenType){.loc = @1, .type = type_record(r->module)}; }
    | LIST '[' plain_type ']'     { $$ = (WrittenType){.loc = @1, .type = type_list(r->module, $3)}; }
    | VARIABLE '[' plain_type ']' { $$ = (WrittenType){.loc = @1, .type = type_variable(r->module, $3)}; }
    ;

plain_type
    : type { $$ = read_plain_type(r, $1); }
    ;

sizes
    : size           { $$ = (WrittenSizes){0}; vec_push(&r->arena, &$$, $1); }
    | sizes ',' size { $$ = $1; vec_push(&r->arena, &$$, $3); }
    ;

size
    : '?'                 { $$ = read_size((Operand){.loc = @1}); }
    | operand             { $$ = read_size($1); }
    | operand '=' '?'     { $$ = (WrittenSize){$1, UNKNOWN_SIZE}; }
    | operand '=' INTEGER { $$ = read_stated_size(r, $1, $3); }
    ;

definition
    : VALUE
    | VALUE GLOBAL { $$ = $1; $$.device = $2.text; }
    ;

operand
    : VALUE                   { $$ = read_use(r, $1); }
    | number
    | DTYPE '(' number ')'    { $$ = read_constant(r, $1, $3); }
    | TRUE                    { $$ = value_operand(@1, const_bool(r->module, true)); }
    | FALSE                   { $$ = value_operand(@1, const_bool(r->module, false)); }
    | NONE '(' plain_type ')' { $$ = value_operand(@1, const_none(r->module, $3)); }
    ;

number
    : INTEGER { $$ = (Operand){.kind = OPERAND_WHOLE, .loc = @1, .number.i = $1}; }
    | REAL    { $$ = (Operand){.kind = OPERAND_REAL, .loc = @1, .number.f = $1}; }
    ;

/* ---- Functions ---- */

func
    : func_name '(' parameters ')' func_results labels { read_func_attributes(r, $labels); } func_location body
    ;

func_name
    : attributes FUNC GLOBAL { begin_func(r, $3); read_func_attributes(r, $1); }
    ;

parameters: %empty | parameter_list;
parameter_list: parameter | parameter_list ',' parameter;

parameter
    : definition ':' plain_type attributes { read_parameter(r, $1, $3, $4); }
    ;

func_results: %empty | ARROW func_result_list;
func_result_list: func_result | func_result_list ',' func_result;

func_result
    : plain_type { vec_push(&r->module->arena, &r->func->results, $1); }
    ;

func_location
    : %empty
    | location { r->func->loc = $1; }
    ;

body: %empty | '{' ops '}';

/* ---- Ops ---- */

ops: lines | lines op;
lines: %empty | lines NEWLINE | lines op NEWLINE;

op
    : op_head op_location regions { end_op(r); }
    ;

op_head
    : op_name leading_word arguments text labels { read_ints(r, $labels); } result_types
    | loop_name limit carried result_types
    | map_name '<' pushed_operand map_results
    ;

op_name
    : results WORD { begin_op(r, $1, $2); }
    ;

results
    : %empty { $$ = (Words){0}; }
    | result_names '='
    ;

result_names
    : definition                  { $$ = (Words){0}; vec_push(&r->arena, &$$, $1); }
    | result_names ',' definition { $$ = $1; vec_push(&r->arena, &$$, $3); }
    ;

leading_word
    : %empty
    | WORD { read_leading_word(r, $1); }
    ;

arguments
    : operands
    | pushed_operand '[' subscripts ']'
    | pushed_operand '[' subscripts ']' ',' operand_list
    | GLOBAL '(' operands ')' { read_callee(r, $1); }
    ;

operands: %empty | operand_list;
operand_list: pushed_operand | operand_list ',' pushed_operand;

pushed_operand
    : operand { read_operand(r, $1); }
    ;

subscripts: %empty | subscript_list;
subscript_list: subscript | subscript_list ',' subscript;

subscript
    : operand                         { read_subscript(r, $1, (Operand){0}, 0); }
    | operand SPAN operand            { read_subscript(r, $1, $3, 1); }
    | operand SPAN operand BY INTEGER { read_subscript(r, $1, $3, $5); }
    ;

text
    : %empty
    | TEXT { read_text(r, $1); }
    ;

result_types: %empty | ':' result_type_list;
result_type_list: result_type | result_type_list ',' result_type;

result_type
    : type { read_result_type(r, $1); }
    ;

op_location
    : %empty
    | location            { read_op_location(r, $1, false); }
    | DERIVATIVE location { read_op_location(r, $2, true); }
    ;

/* ---- Regions ---- */

regions: %empty | region | region ELSE region;

region
    : '{' { begin_region(r); } ops '}' { end_region(r); }
    ;

loop_name
    : results LOOP definition { begin_op(r, $1, $2); read_region_argument(r, $3, type_scalar(r->module, DT_I64)); }
    ;

limit
    : %empty { read_operand(r, value_operand(@$, const_i64(r->module, INT64_MAX))); }
    | '<' pushed_operand
    ;

carried: %empty | '(' carried_list ')';
carried_list: carried_value | carried_list ',' carried_value;

carried_value
    : definition '=' pushed_operand                { read_region_argument(r, $1, NULL); }
    | definition ':' plain_type '=' pushed_operand { read_region_argument(r, $1, $3); }
    ;

map_name
    : results MAP definition { begin_op(r, $1, $2); read_region_argument(r, $3, type_scalar(r->module, DT_I64)); }
    ;

map_results: %empty | ':' map_result_list;
map_result_list: map_result | map_result_list ',' map_result;

map_result
    : WORD type { read_map_result(r, $1, $2); }
    ;
