/* Describes targets. LLVM's C API tells the features of this machine alone, so a table has those of named processors.
 */
#include "backend/llvm/target.h"

#include "runtime/processor.h"

#include <fnmatch.h>
#include <llvm-c/Core.h>
#include <llvm-c/Support.h>
#include <string.h>

/* The x86-64 microarchitecture level that each processor reaches. */
static const struct {
    const char *name;
    int level;
} x86_processors[] = {
    {"x86-64", 1},      {"core2", 1},          {"x86-64-v2", 2},      {"nehalem", 2},        {"westmere", 2},
    {"sandybridge", 2}, {"ivybridge", 2},      {"silvermont", 2},     {"goldmont", 2},       {"tremont", 2},
    {"x86-64-v3", 3},   {"haswell", 3},        {"broadwell", 3},      {"skylake", 3},        {"alderlake", 3},
    {"raptorlake", 3},  {"meteorlake", 3},     {"arrowlake", 3},      {"lunarlake", 3},      {"sierraforest", 3},
    {"znver1", 3},      {"znver2", 3},         {"znver3", 3},         {"x86-64-v4", 4},      {"skylake-avx512", 4},
    {"cascadelake", 4}, {"cooperlake", 4},     {"icelake-client", 4}, {"icelake-server", 4}, {"tigerlake", 4},
    {"rocketlake", 4},  {"sapphirerapids", 4}, {"emeraldrapids", 4},  {"graniterapids", 4},  {"znver4", 4},
    {"znver5", 4},
};

enum { X86_PROCESSOR_COUNT = sizeof x86_processors / sizeof *x86_processors };

static int named_x86_level(const char *cpu)
{
    for (int i = 0; i < X86_PROCESSOR_COUNT; i++)
        if (strcmp(x86_processors[i].name, cpu) == 0)
            return x86_processors[i].level;
    return 0;
}

static int host_x86_level(const char *features)
{
    if (strstr(features, "+avx512bw") && strstr(features, "+avx512dq") && strstr(features, "+avx512vl"))
        return 4;
    if (strstr(features, "+avx2") && strstr(features, "+fma"))
        return 3;
    return strstr(features, "+sse4.2") ? 2 : 1;
}

static const char *take_message(Arena *arena, char *message)
{
    const char *copy = arena_printf(arena, "%s", message);
    LLVMDisposeMessage(message);
    return copy;
}

/* Code for a named processor keeps to its level's features, so that what it needs is known. */
static void choose_x86_features(Target *target, Arena *arena, int level, bool is_host)
{
    const char *listed = arena_printf(arena, "%s,", target->features);
    for (int i = 0; rt_x86_features[i].name; i++) {
        const char *name = rt_x86_features[i].name;
        if (is_host ? strstr(listed, arena_printf(arena, "+%s,", name)) != NULL : rt_x86_features[i].level <= level)
            target->needs |= UINT64_C(1) << i;
        else if (!is_host)
            target->features = arena_printf(arena, "%s%s-%s", target->features, *target->features ? "," : "", name);
    }
}

static const char *describe_x86(Target *target, Arena *arena, bool is_host)
{
    int level = is_host ? host_x86_level(target->features) : named_x86_level(target->cpu);
    if (level == 0) {
        const char *names = x86_processors[0].name;
        for (int i = 1; i < X86_PROCESSOR_COUNT; i++)
            names = arena_printf(arena, "%s, %s", names, x86_processors[i].name);
        return arena_printf(arena, "unknown processor '%s'; the choices are native, %s", target->cpu, names);
    }
    choose_x86_features(target, arena, level, is_host);
    /* Keeps a loop's last addition next to its branch, so that they run as one. LLVM doubts that AMD's cores can. */
    target->features =
        arena_printf(arena, "-branchfusion,+macrofusion%s%s", *target->features ? "," : "", target->features);
    target->vector_bytes = level <= 2 ? 16 : 32 << (level - 3);
    target->vector_registers = level == 4 ? 32 : 16;
    target->has_fma = target->has_masks = level >= 3;
    return NULL;
}

static Arch arch_of(const char *triple)
{
    if (strncmp(triple, "x86_64-", strlen("x86_64-")) == 0)
        return ARCH_X86_64;
    if (strncmp(triple, "aarch64-", strlen("aarch64-")) == 0 || strncmp(triple, "arm64-", strlen("arm64-")) == 0)
        return ARCH_AARCH64;
    return ARCH_OTHER;
}

/* LLVM takes a triple that ends in any object format or size of pointer, and then crashes on some. */
static bool has_odd_ending(const char *triple)
{
    return fnmatch("*@(coff|goff|wasm|spirv|container|x32|ilp32)", triple, FNM_EXTMATCH) == 0;
}

#define INITIALISE_TARGET(name)                                                                                        \
    (LLVMInitialize##name##TargetInfo(), LLVMInitialize##name##Target(), LLVMInitialize##name##TargetMC(),             \
     LLVMInitialize##name##AsmPrinter())

const char *target_describe(Target *target, Arena *arena, const char *triple, const char *cpu)
{
    const char *host = take_message(arena, LLVMGetDefaultTargetTriple());
    bool is_native = cpu ? strcmp(cpu, "native") == 0 : !triple;

    if (triple && !strchr(triple, '-'))
        triple = arena_printf(arena, "%s-linux-gnu", triple);
    *target = (Target){.triple = triple ? take_message(arena, LLVMNormalizeTargetTriple(triple)) : host};
    target->arch = arch_of(target->triple);
    if (target->arch == ARCH_OTHER)
        return arena_printf(arena, "unsupported target '%s'; the architecture must be x86_64 or aarch64",
                            target->triple);
    if (has_odd_ending(target->triple))
        return arena_printf(arena,
                            "unsupported target '%s'; it needs 64-bit pointers, and its system's own object format",
                            target->triple);
    if (is_native && target->arch != arch_of(host))
        return arena_printf(arena, "this machine's processor does not run code for '%s'", target->triple);

    const char *plainest = target->arch == ARCH_X86_64 ? "x86-64" : "generic";
    target->cpu = is_native ? take_message(arena, LLVMGetHostCPUName()) : cpu ? cpu : plainest;
    target->features = is_native ? take_message(arena, LLVMGetHostCPUFeatures()) : "";

    if (target->arch == ARCH_X86_64)
        INITIALISE_TARGET(X86);
    else
        INITIALISE_TARGET(AArch64);
    /* Loop strength reduction takes up to a third of the compile time, and our loops already share one index. */
    LLVMParseCommandLineOptions(2, (const char *[]){"tfcc", "-disable-lsr"}, NULL);
    char *message;
    if (LLVMGetTargetFromTriple(target->triple, &target->llvm, &message))
        return take_message(arena, message);

    if (target->arch == ARCH_X86_64)
        return describe_x86(target, arena, is_native);
    target->vector_bytes = 16;
    target->vector_registers = 32;
    target->has_fma = true;
    return NULL;
}

LLVMTargetMachineRef target_new_machine(const Target *target, bool optimise)
{
    return LLVMCreateTargetMachine(target->llvm, target->triple, target->cpu, target->features,
                                   optimise ? LLVMCodeGenLevelDefault : LLVMCodeGenLevelNone, LLVMRelocPIC,
                                   LLVMCodeModelSmall);
}
