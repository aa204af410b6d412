/* The tokens of `.tir`. */
%option reentrant bison-bridge bison-locations prefix="tir_" extra-type="Reader *"
%option noyywrap noinput nounput nodefault never-interactive 8bit warn

%top{
#include "ir/parser.h"

#define YYSTYPE TIR_STYPE
#define YYLTYPE TIR_LTYPE
}

%{
#include <stdlib.h>

#define YY_USER_ACTION                                                                                                 \
    if (yyextra->failed)                                                                                               \
        return TOKEN_TIR_error;                                                                                        \
    *yylloc = yyextra->next;                                                                                           \
    yyextra->next.column += (int)yyleng;

/* The token's text, less some bytes at each end. */
#define WORD(before, after) (yylval->word = read_word(yyextra, *yylloc, yytext + (before), yyleng - (before) - (after)))
#define DTYPE(which) (yylval->dtype = (which), TOKEN_DTYPE)
#define FAIL(...) (reader_error(yyextra, *yylloc, __VA_ARGS__), TOKEN_TIR_error)
%}

WORD      [a-z_][a-z0-9_.]*
QUOTED    \"([^"\\\n\0]|\\[^\n\0])*\"
NAME      [A-Za-z0-9_.\x80-\xff]+|{QUOTED}
EXPONENT  [eE][-+]?[0-9]+

%%

[ \t\r]+ |
"//"[^\n\0]*  {}

\n            { yyextra->next.line++; yyextra->next.column = 1; return TOKEN_NEWLINE; }

"at"          return TOKEN_AT;
"by"          return TOKEN_BY;
"derivative"  return TOKEN_DERIVATIVE;
"else"        return TOKEN_ELSE;
"false"       return TOKEN_FALSE;
"func"        return TOKEN_FUNC;
"list"        return TOKEN_LIST;
"loop"        { WORD(0, 0); return TOKEN_LOOP; }
"map"         { WORD(0, 0); return TOKEN_MAP; }
"module"      return TOKEN_MODULE;
"none"        { WORD(0, 0); return TOKEN_NONE; }
"record"      return TOKEN_RECORD;
"str"         return TOKEN_STR;
"true"        return TOKEN_TRUE;
"variable"    return TOKEN_VARIABLE;

"bool"        return DTYPE(DT_BOOL);
"u8"          return DTYPE(DT_U8);
"i32"         return DTYPE(DT_I32);
"i64"         return DTYPE(DT_I64);
"f16"         return DTYPE(DT_F16);
"bf16"        return DTYPE(DT_BF16);
"f32"         return DTYPE(DT_F32);
"f64"         return DTYPE(DT_F64);

-?[0-9]+      { yylval->integer = read_integer(yyextra, *yylloc, yytext); return TOKEN_INTEGER; }

-?[0-9]+(\.[0-9]+)?{EXPONENT}? |
-?"inf" |
"nan"         { yylval->real = strtod(yytext, NULL); return TOKEN_REAL; }

{WORD}        { WORD(0, 0); return TOKEN_WORD; }
{WORD}=       { WORD(0, 1); return TOKEN_LABEL; }
"%"{NAME}     { WORD(1, 0); return TOKEN_VALUE; }
"@"{NAME}     { WORD(1, 0); return TOKEN_GLOBAL; }
{QUOTED}      { WORD(0, 0); return TOKEN_TEXT; }

"->"          return TOKEN_ARROW;
"+:"          return TOKEN_SPAN;
[(){}\[\],:=<?] return yytext[0];

\"            return FAIL("this text has no closing quote");
[[:graph:]]   return FAIL("unexpected character '%c'", yytext[0]);
.             return FAIL("unexpected byte 0x%02x", (unsigned char)yytext[0]);

<<EOF>> {
    *yylloc = yyextra->next;
    if (yyextra->at_end)
        return TOKEN_YYEOF;
    yyextra->at_end = true;
    return TOKEN_NEWLINE;
}
