/* TL's tokens. A line end is no token here, but a mark on the token after it, even if it lies in a comment. Nothing is
 * reported from here either: a malformed token carries its fault to the parser. */

%option reentrant prefix="tl_yy"
%option 8bit never-interactive nodefault noinput nounput noyywrap warn

%{
#include "frontend/parse_state.h"

#include <math.h>

#define YY_DECL static int scan(yyscan_t yyscanner, Parser *parser)
#define YY_USER_ACTION begin_token(parser, yytext, yyleng);

static void begin_token(Parser *parser, const char *text, int length);
static void count_line_ends(Parser *parser);
static int keyword(Parser *parser, int kind);
static int name(Parser *parser);
static int integer(Parser *parser, int base);
static int decimal(Parser *parser);
static int string(Parser *parser);
static int invalid(Parser *parser, const char *format, ...) __attribute__((format(printf, 2, 3)));
%}

LETTER      [A-Za-z_\x80-\xff]
NAME        {LETTER}({LETTER}|[0-9])*
DIGITS      [0-9][0-9_]*
EXPONENT    [eE][-+]?{DIGITS}
FRACTION    {DIGITS}?\.{DIGITS}{EXPONENT}?|{DIGITS}{EXPONENT}
OPEN_STRING \"([^"\\\n]|\\.)*
OPEN_BLOCK  "/*"([^*]|\*+[^*/])*\**

%%

[ \t]+|"//"[^\r\n]*         { }
\r?\n|{OPEN_BLOCK}"*/"      { count_line_ends(parser); }
{OPEN_BLOCK}                { return invalid(parser, "this comment has no closing '*/'"); }

"break"                     { return keyword(parser, TOKEN_BREAK); }
"continue"                  { return keyword(parser, TOKEN_CONTINUE); }
"else"                      { return keyword(parser, TOKEN_ELSE); }
"export"                    { return keyword(parser, TOKEN_EXPORT); }
"extern"                    { return keyword(parser, TOKEN_EXTERN); }
"false"                     { return keyword(parser, TOKEN_FALSE); }
"for"                       { return keyword(parser, TOKEN_FOR); }
"func"                      { return keyword(parser, TOKEN_FUNC); }
"if"                        { return keyword(parser, TOKEN_IF); }
"import"                    { return keyword(parser, TOKEN_IMPORT); }
"in"                        { return keyword(parser, TOKEN_IN); }
"inout"                     { return keyword(parser, TOKEN_INOUT); }
"let"                       { return keyword(parser, TOKEN_LET); }
"on"                        { return keyword(parser, TOKEN_ON); }
"return"                    { return keyword(parser, TOKEN_RETURN); }
"struct"                    { return keyword(parser, TOKEN_STRUCT); }
"true"                      { return keyword(parser, TOKEN_TRUE); }
"var"                       { return keyword(parser, TOKEN_VAR); }
"while"                     { return keyword(parser, TOKEN_WHILE); }
{NAME}                      { return name(parser); }

"@checkpoint"               { return TOKEN_CHECKPOINT; }
"@derivative"               { return TOKEN_DERIVATIVE; }
"@differentiable"           { return TOKEN_DIFFERENTIABLE; }
"@no_derivative"            { return TOKEN_NO_DERIVATIVE; }
"@pure"                     { return TOKEN_PURE; }
"@"{NAME}                   { /* A matmul and a name, which may start like an attribute. */
                              yyless(1);
                              parser->next = parser->token.loc;
                              begin_token(parser, yytext, yyleng);
                              return '@'; }

{DIGITS}                    { return integer(parser, 10); }
0[xX][0-9a-fA-F][0-9a-fA-F_]* { return integer(parser, 16); }
{FRACTION}                  { return decimal(parser); }
({DIGITS}|{FRACTION}){NAME} { return invalid(parser, "'%.40s' is not a number", yytext); }

{OPEN_STRING}\"             { return string(parser); }
{OPEN_STRING}\\?            { return invalid(parser, "this string has no closing '\"' on its line"); }

"||"                        { return TOKEN_OR; }
"&&"                        { return TOKEN_AND; }
"=="                        { return TOKEN_EQ; }
"!="                        { return TOKEN_NE; }
"<="                        { return TOKEN_LE; }
">="                        { return TOKEN_GE; }
"<<"                        { return TOKEN_SHL; }
">>"                        { return TOKEN_SHR; }
"**"                        { return TOKEN_POW; }
"+="                        { return TOKEN_ADD_ASSIGN; }
"-="                        { return TOKEN_SUB_ASSIGN; }
"*="                        { return TOKEN_MUL_ASSIGN; }
"/="                        { return TOKEN_DIV_ASSIGN; }
"%="                        { return TOKEN_MOD_ASSIGN; }
"->"                        { return TOKEN_ARROW; }
".."                        { return TOKEN_RANGE; }
"..."                       { return TOKEN_ELLIPSIS; }
[-+*/%@<>|^&!?:=,;.()[\]{}] { return yytext[0]; }

"#"                         { return invalid(parser, "unexpected '#'; a comment starts with '//'"); }
"'"                         { return invalid(parser, "unexpected single quote; a string is written \"like this\""); }
\r                          { return invalid(parser, "unexpected carriage return; a line ends with LF or CRLF"); }
.                           { return invalid(parser, "unexpected character '%s'", yytext); }
<<EOF>>                     { begin_token(parser, "", 0); return TOKEN_END; }

%%

static void begin_token(Parser *parser, const char *text, int length)
{
    parser->token.loc = parser->next;
    parser->token.text = text;
    parser->token.length = length;
    parser->next.column += length;
}

static void count_line_ends(Parser *parser)
{
    const Token *token = &parser->token;
    for (int i = 0; i < token->length; i++) {
        if (token->text[i] != '\n')
            continue;
        parser->next.line++;
        parser->next.column = token->length - i;
    }
}

static int invalid(Parser *parser, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    parser->token.fault = arena_vprintf(parser->arena, format, args);
    va_end(args);
    return TOKEN_INVALID;
}

static int keyword(Parser *parser, int kind)
{
    parser->token.is_keyword = true;
    return kind;
}

static int name(Parser *parser)
{
    Token *token = &parser->token;
    token->value.TOKEN_NAME = (Name){arena_strndup(parser->arena, token->text, (size_t)token->length), token->loc};
    return TOKEN_NAME;
}

static const char *without_underscores(Parser *parser)
{
    const Token *token = &parser->token;
    char *digits = arena_array(parser->arena, char, token->length + 1);
    for (int i = 0, length = 0; i < token->length; i++) {
        if (token->text[i] != '_')
            digits[length++] = token->text[i];
    }
    return digits;
}

static int integer(Parser *parser, int base)
{
    Token *token = &parser->token;
    unsigned long long value = strtoull(without_underscores(parser), NULL, base); /* saturates */
    if (value > INT64_MAX) {
        invalid(parser, "the integer %.40s%s does not fit in i64", token->text, token->length > 40 ? "..." : "");
        return value - 1 == INT64_MAX ? TOKEN_TWO_TO_THE_63 : TOKEN_INVALID;
    }
    token->value.TOKEN_NUMBER = EXPR(EXPR_INT, token->loc, .integer = (int64_t)value);
    return TOKEN_NUMBER;
}

static int decimal(Parser *parser)
{
    Token *token = &parser->token;
    double value = strtod(without_underscores(parser), NULL);
    if (isinf(value))
        return invalid(parser, "the number %.40s%s does not fit in f64", token->text, token->length > 40 ? "..." : "");
    token->value.TOKEN_NUMBER = EXPR(EXPR_FLOAT, token->loc, .number = value);
    return TOKEN_NUMBER;
}

static int string(Parser *parser)
{
    static const char escapes[] = "nt\"\\", meanings[] = "\n\t\"\\";
    Token *token = &parser->token;
    char *text = arena_array(parser->arena, char, token->length);

    for (int i = 1, length = 0; i < token->length - 1; i++) {
        if (token->text[i] != '\\') {
            text[length++] = token->text[i];
            continue;
        }
        const char *escape = strchr(escapes, token->text[i + 1]);
        if (!escape) {
            token->loc.column += i;
            return invalid(parser, "unknown escape; a string may hold \\n, \\t, \\\" and \\\\");
        }
        text[length++] = meanings[escape - escapes];
        i++;
    }
    token->value.TOKEN_STRING = (Name){text, token->loc};
    return TOKEN_STRING;
}

void lexer_open(Parser *parser, const char *text, size_t length)
{
    if (yylex_init(&parser->lexer) != 0)
        abort();
    yy_scan_bytes(text, (int)length, parser->lexer);
}

void lexer_next(Parser *parser)
{
    Token *token = &parser->token;
    Loc gap = parser->next;
    *token = (Token){0};
    token->kind = scan(parser->lexer, parser);

    /* Ends of lines and of the file are placed just after the token before them, where anything missing belongs. */
    if (token->loc.line > gap.line)
        token->line_end = gap;
    if (token->kind == TOKEN_END)
        token->loc = gap;
}

void lexer_close(Parser *parser)
{
    yylex_destroy(parser->lexer);
}
