/* Reads, edits and writes the letters of contractions. */
#include "ir/letters.h"

#include <string.h>

Letters letters_parse(const char *text)
{
    Letters letters = {0};
    for (int part = 0; part < 3; part++) {
        size_t length = strcspn(text, ",-");
        memcpy(letters.parts[part], text, length);
        text += length + strspn(text + length, part == 0 ? "," : "->");
    }
    return letters;
}

const char *letters_text(Arena *arena, const Letters *letters)
{
    return arena_printf(arena, "%s,%s->%s", letters->parts[0], letters->parts[1], letters->parts[2]);
}

int letters_axis(const Letters *letters, int part, char letter)
{
    const char *found = strchr(letters->parts[part], letter);
    return found ? (int)(found - letters->parts[part]) : -1;
}

char letters_spare(const Letters *letters)
{
    char letter = 'a';
    while (letters_axis(letters, 0, letter) >= 0 || letters_axis(letters, 1, letter) >= 0)
        letter++;
    return letter;
}

void letters_insert(Letters *letters, int part, int axis, char letter)
{
    char *at = letters->parts[part] + axis;
    memmove(at + 1, at, strlen(at) + 1);
    *at = letter;
}

void letters_remove(Letters *letters, char letter)
{
    for (int part = 0; part < 3; part++) {
        char *at = strchr(letters->parts[part], letter);
        if (at)
            memmove(at, at + 1, strlen(at));
    }
}
