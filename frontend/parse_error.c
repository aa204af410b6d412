/* Words syntax errors: what was expected, what was found, and which bracket is still open. */
#include "frontend/parse_state.h"

#include <string.h>

enum { LONGEST_QUOTE = 40 };

/* Tokens go by the grammar's names for them, between spaces. */
#define PRIMARIES " name number string true false '(' '[' "
#define EXPRESSIONS PRIMARIES "2**63 '-' '!' '|' || "
#define ATTRIBUTES " @checkpoint @derivative @differentiable @no_derivative @pure "
#define ENDS " line-end ';' "

/* Dozens of tokens are legal in most places. Where `sign` is among them, `phrase` stands for all of `members`. Tokens
 * that would merely carry on what is already complete have no phrase. */
static const struct {
    const char *sign, *phrase, *members;
} groups[] = {
    {"import", "a declaration", " import struct func extern export let var file-end" ATTRIBUTES ENDS},
    {"while", "a statement", " let var if else while for on return break continue" EXPRESSIONS ENDS},
    {"'!'", "an expression", EXPRESSIONS "'&' ... ':' "},
    {"number", "a type", PRIMARIES},
    {"**", NULL, " || && == != '<' <= '>' >= '|' '^' '&' << >> '+' '-' '*' '/' '%' '@' ** '?' "},
    {"'.'", NULL, " '(' '[' '.' "},
    {"+=", NULL, " += -= *= /= %= "},
    {"extern", "'func'", " func extern export line-end" ATTRIBUTES},
    {"@pure", "a field or a method", " name func ','" ATTRIBUTES ENDS},
    {"line-end", "the end of the line", " file-end '}'" ENDS},
    {"name", "a name", " name inout "},
    {"string", "a string", " string "},
    {"','", NULL, " for "},
};

static bool is_member(const char *members, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = strstr(members, name); at; at = strstr(at + 1, name)) {
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    }
    return false;
}

static bool is_among(const char **names, int count, const char *name)
{
    for (int i = 0; i < count; i++) {
        if (strcmp(names[i], name) == 0)
            return true;
    }
    return false;
}

/* "an expression, ',' or ')'". Reorders and overwrites `names`. */
static const char *describe_expected(Arena *arena, const char **names, int count)
{
    Vec(const char *) phrases = {0};
    for (size_t g = 0; g < sizeof groups / sizeof *groups; g++) {
        if (!is_among(names, count, groups[g].sign))
            continue;
        if (groups[g].phrase)
            vec_push(arena, &phrases, groups[g].phrase);
        int kept = 0;
        for (int i = 0; i < count; i++) {
            if (!is_member(groups[g].members, names[i]))
                names[kept++] = names[i];
        }
        count = kept;
    }
    for (int i = 0; i < count; i++)
        vec_push(arena, &phrases, names[i][0] == '\'' ? names[i] : arena_printf(arena, "'%s'", names[i]));

    const char *text = "";
    for (int i = 0; i < phrases.count; i++) {
        const char *joint = i == phrases.count - 1 ? " or " : ", ";
        text = arena_printf(arena, "%s%s%s", text, i == 0 ? "" : joint, phrases.at[i]);
    }
    return text;
}

static const char *describe_found(const Parser *parser)
{
    const Token *token = &parser->token;
    if (parser->gave == GAVE_LINE_END)
        return "the end of the line";
    if (token->kind == TOKEN_END)
        return "the end of the file";
    if (token->kind == TOKEN_STRING)
        return "a string";
    if (token->length > LONGEST_QUOTE)
        return token->kind == TOKEN_NAME ? "a name" : "a number";
    return arena_printf(parser->arena, "%s'%.*s'", token->is_keyword ? "the keyword " : "", token->length, token->text);
}

/* Whether the grammar would have closed the innermost bracket, and it looks as if the program never does. */
static bool lacks_closer(const Parser *parser, const char **expected, int count)
{
    const Token *token = &parser->token;
    int bracket = parser_innermost_bracket(parser).kind;
    if (bracket == 0 || parser->gave == GAVE_LINE_END)
        return false;
    if (bracket == '{') {
        bool starts_declaration = token->is_keyword && token->loc.column == 1 && token->kind != TOKEN_ELSE;
        bool is_attribute = token->text[0] == '@' && token->loc.column == 1;
        return is_among(expected, count, "'}'") && (token->kind == TOKEN_END || starts_declaration || is_attribute);
    }
    return is_among(expected, count, bracket == '(' ? "')'" : "']'") &&
           (token->line_end.line > 0 || token->kind == TOKEN_END || token->kind == ')' || token->kind == ']' ||
            token->kind == '}');
}

void parser_report_unexpected(Parser *parser, const char **expected, int count)
{
    const Token *token = &parser->token;
    if (parser->has_given_up)
        return;
    if (token->fault && parser->gave == GAVE_TOKEN) {
        diag_error(parser->diags, token->loc, "%s", token->fault);
        return;
    }

    Bracket bracket = parser_innermost_bracket(parser);
    bool is_open = lacks_closer(parser, expected, count);
    /* Without its `}`, every later declaration would be an error too. */
    parser->has_given_up = is_open && bracket.kind == '{';

    /* An earlier error may have cost a brace, which leaves a function open, or its statements outside it. */
    bool braces_are_off = parser->has_given_up || is_among(expected, count, "import");
    if (braces_are_off && diag_error_count(parser->diags) > parser->earlier_errors)
        return;

    diag_error(parser->diags, parser->gave == GAVE_LINE_END ? token->line_end : token->loc, "expected %s, found %s",
               describe_expected(parser->arena, expected, count), describe_found(parser));
    if (is_open)
        diag_note(parser->diags, bracket.loc, "this '%c' is still open", bracket.kind);
}

void parser_expect_word(Parser *parser, Name found, const char *word)
{
    if (strcmp(found.text, word) == 0)
        return;
    diag_error(parser->diags, found.loc, "expected '%s', found '%s'", word, found.text);
    diag_fix(parser->diags, found.loc, (int)strlen(found.text), word);
}

void parser_too_deep(Parser *parser, Loc loc)
{
    if (!parser->has_given_up)
        diag_error(parser->diags, loc, "the program is nested, or its operators chained, more than %d deep here",
                   MAX_SYNTAX_DEPTH);
    parser->has_given_up = true;
}
