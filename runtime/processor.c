/* Asks `cpuid`. The positions are those of the Intel and AMD manuals, as <cpuid.h> has them too. */
#include "runtime/processor.h"

#include "runtime/error.h"

#include <stdio.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

enum { EAX, EBX, ECX, EDX };
enum { YMM = 0x6, ZMM = 0xe6, APX = 1 << 19 };
#define EXTENDED 0x80000001U

// clang-format off
const RtFeature rt_x86_features[] = {
    {"sse3",            2, 1,        0, ECX,  0, 0},
    {"ssse3",           2, 1,        0, ECX,  9, 0},
    {"sse4.1",          2, 1,        0, ECX, 19, 0},
    {"sse4.2",          2, 1,        0, ECX, 20, 0},
    {"popcnt",          2, 1,        0, ECX, 23, 0},
    {"sahf",            2, EXTENDED, 0, ECX,  0, 0},
    {"avx",             3, 1,        0, ECX, 28, YMM},
    {"avx2",            3, 7,        0, EBX,  5, YMM},
    {"fma",             3, 1,        0, ECX, 12, YMM},
    {"f16c",            3, 1,        0, ECX, 29, YMM},
    {"bmi",             3, 7,        0, EBX,  3, 0},
    {"bmi2",            3, 7,        0, EBX,  8, 0},
    {"lzcnt",           3, EXTENDED, 0, ECX,  5, 0},
    {"movbe",           3, 1,        0, ECX, 22, 0},
    {"avx512f",         4, 7,        0, EBX, 16, ZMM},
    {"avx512dq",        4, 7,        0, EBX, 17, ZMM},
    {"avx512cd",        4, 7,        0, EBX, 28, ZMM},
    {"avx512bw",        4, 7,        0, EBX, 30, ZMM},
    {"avx512vl",        4, 7,        0, EBX, 31, ZMM},
    {"avx512ifma",      5, 7,        0, EBX, 21, ZMM},
    {"avx512vbmi",      5, 7,        0, ECX,  1, ZMM},
    {"avx512vbmi2",     5, 7,        0, ECX,  6, ZMM},
    {"avx512vnni",      5, 7,        0, ECX, 11, ZMM},
    {"avx512bitalg",    5, 7,        0, ECX, 12, ZMM},
    {"avx512vpopcntdq", 5, 7,        0, ECX, 14, ZMM},
    {"avx512fp16",      5, 7,        0, EDX, 23, ZMM},
    {"avx512bf16",      5, 7,        1, EAX,  5, ZMM},
    {"avxvnni",         5, 7,        1, EAX,  4, YMM},
    {"avxifma",         5, 7,        1, EAX, 23, YMM},
    {"avxvnniint8",     5, 7,        1, EDX,  4, YMM},
    {"avxneconvert",    5, 7,        1, EDX,  5, YMM},
    {"egpr",            5, 7,        1, EDX, 21, APX},
    {"gfni",            5, 7,        0, ECX,  8, 0},
    {"sse4a",           5, EXTENDED, 0, ECX,  6, 0},
    {"xop",             5, EXTENDED, 0, ECX, 11, YMM},
    {"fma4",            5, EXTENDED, 0, ECX, 16, YMM},
    {"tbm",             5, EXTENDED, 0, ECX, 21, 0},
    {0},
};
// clang-format on

#ifdef __x86_64__

typedef struct {
    uint32_t leaf, subleaf, words[4];
} Answer;

/* Under a hypervisor each question is slow, so the latest answer is kept. */
static bool is_reported(Answer *latest, uint32_t leaf, uint32_t subleaf, int word, int bit)
{
    if (latest->leaf != leaf || latest->subleaf != subleaf) {
        uint32_t *words = latest->words;

        *latest = (Answer){.leaf = leaf, .subleaf = subleaf};
        __get_cpuid_count(leaf, subleaf, &words[EAX], &words[EBX], &words[ECX], &words[EDX]);
    }
    return latest->words[word] >> bit & 1;
}

void rt_require_features(uint64_t features)
{
    enum { OSXSAVE = 27, LONGEST_NAME = 20 };
    Answer latest = {0};
    uint32_t saved = 0;
    char missing[64 * LONGEST_NAME];
    int length = 0;

    if (is_reported(&latest, 1, 0, ECX, OSXSAVE))
        __asm__ volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
    for (const RtFeature *feature = rt_x86_features; feature->name; feature++, features >>= 1) {
        if (features & 1 && ((feature->state & ~saved) != 0 ||
                             !is_reported(&latest, feature->leaf, feature->subleaf, feature->word, feature->bit)))
            length += snprintf(missing + length, LONGEST_NAME, "%s%s", length ? ", " : "", feature->name);
    }
    if (length)
        rt_fail(NULL, "this processor lacks %s, which the code needs; compile it for an older one with -mcpu", missing);
}

#endif
