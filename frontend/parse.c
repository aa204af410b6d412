/* Stands between the lexer and the grammar. It knows which brackets are open, and so which line ends end a statement,
 * and where a statement ends that has a syntax error in it. */
#include "frontend/parse_state.h"
#include "support/utf8.h"

Bracket parser_innermost_bracket(const Parser *parser)
{
    return parser->brackets.count > 0 ? vec_last(&parser->brackets) : (Bracket){0};
}

/* Closes what was left open inside the innermost braces. */
static void drop_to_brace(Parser *parser)
{
    while (parser->brackets.count > 0 && vec_last(&parser->brackets).kind != '{')
        parser->brackets.count--;
}

static void advance(Parser *parser)
{
    Token *token = &parser->token;
    Bracket innermost = parser_innermost_bracket(parser);

    if (token->kind == '(' || token->kind == '[' || token->kind == '{') {
        Bracket bracket = {token->kind, token->loc, innermost.braces + (token->kind == '{')};
        vec_push(parser->arena, &parser->brackets, bracket);
    } else if (token->kind == '}' && innermost.braces > 0) {
        drop_to_brace(parser);
        parser->brackets.count--;
    } else if ((token->kind == ')' || token->kind == ']') && (innermost.kind == '(' || innermost.kind == '[')) {
        parser->brackets.count--;
    }
    parser->previous = token->kind;
    parser->gave = GAVE_NOTHING;
    lexer_next(parser);
}

/* Whether a statement goes on after a line that ends in this token. */
static bool continues_line(int kind)
{
    static const int kinds[] = {
        // clang-format off
        TOKEN_OR, TOKEN_AND, TOKEN_EQ, TOKEN_NE, '<', TOKEN_LE, '>', TOKEN_GE, '|', '^', '&', TOKEN_SHL, TOKEN_SHR,
        '+', '-', '*', '/', '%', '@', TOKEN_POW,
        '=', TOKEN_ADD_ASSIGN, TOKEN_SUB_ASSIGN, TOKEN_MUL_ASSIGN, TOKEN_DIV_ASSIGN, TOKEN_MOD_ASSIGN,
        TOKEN_RANGE, ',', '?', ':', TOKEN_ARROW,
        TOKEN_CHECKPOINT, TOKEN_DERIVATIVE, TOKEN_DIFFERENTIABLE, TOKEN_NO_DERIVATIVE, TOKEN_PURE,
        // clang-format on
    };
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (kinds[i] == kind)
            return true;
    }
    return false;
}

static bool line_end_precedes_token(const Parser *parser)
{
    int bracket = parser_innermost_bracket(parser).kind;
    return parser->token.line_end.line > 0 && bracket != '(' && bracket != '[' && !continues_line(parser->previous) &&
           parser->token.kind != TOKEN_ELSE;
}

int tl_lex(TL_STYPE *value, Loc *loc, Parser *parser)
{
    if (parser->has_given_up)
        return TOKEN_END;
    if (parser->gave == GAVE_TOKEN)
        advance(parser);
    else if (parser->gave == GAVE_LINE_END)
        parser->token.line_end = (Loc){0};

    if (line_end_precedes_token(parser)) {
        parser->gave = GAVE_LINE_END;
        *loc = parser->token.line_end;
        return TOKEN_LINE_END;
    }
    parser->gave = GAVE_TOKEN;
    *loc = parser->token.loc;
    *value = parser->token.value;
    return parser->token.kind;
}

/* ---- Recovery ---- */

/* No expression goes on with these, so at the start of a line they show that a bracket or an operand is missing. */
static bool only_starts_statement(int kind)
{
    return kind == TOKEN_LET || kind == TOKEN_VAR || kind == TOKEN_RETURN || kind == TOKEN_WHILE ||
           kind == TOKEN_FUNC || kind == TOKEN_STRUCT;
}

/* Whether a statement ends before the current token, given that no `{` of its own is open. */
static bool at_end_of_statement(const Parser *parser)
{
    const Token *token = &parser->token;
    Bracket innermost = parser_innermost_bracket(parser);
    if (token->kind == '}')
        return innermost.braces > 0;
    if (token->kind == ';')
        return innermost.kind != '(' && innermost.kind != '[';
    if (token->line_end.line > 0 && only_starts_statement(token->kind))
        return true;
    return line_end_precedes_token(parser) && token->kind != '{';
}

bool parser_skip_statement(Parser *parser)
{
    int braces = parser_innermost_bracket(parser).braces;
    for (; !parser->has_given_up && parser->token.kind != TOKEN_END; advance(parser)) {
        if (parser_innermost_bracket(parser).braces == braces && at_end_of_statement(parser)) {
            drop_to_brace(parser);
            parser->previous = TOKEN_INVALID; /* which lets the line end count */
            parser->gave = GAVE_NOTHING;
            return true;
        }
    }
    return false;
}

/* ---- Whole files ---- */

/* Reports the first place where the text is not text. */
static bool check_encoding(Diagnostics *diags, Loc loc, const char *text, const char *end)
{
    while (text < end) {
        uint32_t code;
        int length = utf8_decode(text, end, &code);
        if (length == 0 || code == 0) {
            diag_error(diags, loc, "source text must be UTF-8 without NULs, but has the byte 0x%02X here",
                       (unsigned char)*text);
            return false;
        }
        loc.line += code == '\n';
        loc.column = code == '\n' ? 1 : loc.column + length;
        text += length;
    }
    return true;
}

SourceFile *parse_source(Arena *arena, Diagnostics *diags, const char *file, const char *text, size_t length)
{
    diag_add_source(diags, file, text, length);
    const char *start = text + utf8_mark_length(text, length), *end = text + length;
    Parser parser = {.arena = arena, .diags = diags, .earlier_errors = diag_error_count(diags), .next = {file, 1, 1}};
    if (!check_encoding(diags, parser.next, start, end))
        return NULL;

    parser.source = arena_new(arena, SourceFile);
    parser.source->file = file;
    lexer_open(&parser, start, (size_t)(end - start));
    lexer_next(&parser);
    tl_parse(&parser);
    lexer_close(&parser);
    return diag_error_count(diags) == parser.earlier_errors ? parser.source : NULL;
}
