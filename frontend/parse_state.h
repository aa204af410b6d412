/* What the lexer, the grammar and their helpers share while one file is parsed. */
#pragma once

#include "frontend/parse.h"
#include "frontend/parser.h"

typedef struct {
    int kind; /* a TOKEN_ constant, or the character itself */
    TL_STYPE value;
    Loc loc;
    const char *text; /* as written, and not terminated */
    int length;
    bool is_keyword;
    Loc line_end;      /* zeroed if the token before is on the same line */
    const char *fault; /* the error to give if the grammar refuses this token, as it does every TOKEN_INVALID */
} Token;

typedef struct {
    int kind;
    Loc loc;
    int braces; /* how many of the open brackets, this one included, are `{` */
} Bracket;

struct Parser {
    Arena *arena;
    Diagnostics *diags;
    SourceFile *source;
    int earlier_errors; /* those that `diags` had before this file */

    void *lexer;
    Loc next; /* where the lexer stands */

    Token token;
    enum { GAVE_NOTHING, GAVE_LINE_END, GAVE_TOKEN } gave; /* how much of `token` the grammar has seen */
    int previous;                                          /* the kind of the token before it */
    Vec(Bracket) brackets;                                 /* those that are open before it */
    bool has_given_up;
};

/* frontend/lexer.l. The text is UTF-8 without NULs. */
void lexer_open(Parser *parser, const char *text, size_t length);
void lexer_next(Parser *parser); /* replaces parser->token */
void lexer_close(Parser *parser);

/* frontend/parse.c */
int tl_lex(TL_STYPE *value, Loc *loc, Parser *parser);
Bracket parser_innermost_bracket(const Parser *parser); /* zeroed if none is open */
/* After a syntax error, moves to the end of the statement. Returns false if there is nothing left to parse. */
bool parser_skip_statement(Parser *parser);

/* frontend/parse_error.c. `expected` holds the grammar's names of the tokens that would have been legal. */
void parser_report_unexpected(Parser *parser, const char **expected, int count);
void parser_expect_word(Parser *parser, Name found, const char *word);
void parser_too_deep(Parser *parser, Loc loc);
