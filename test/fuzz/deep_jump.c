/* A sanitized build's link sends every call of longjmp here. AddressSanitizer unmarks the frames that one leaves, but
 * not from a stack as deep as the checker's may be. */
#include <pthread.h>
#include <sanitizer/asan_interface.h>
#include <setjmp.h>

static const char *stack_top(void)
{
    static _Thread_local const char *top;
    pthread_attr_t attributes;
    if (!top && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *bottom;
        size_t bytes;
        pthread_attr_getstack(&attributes, &bottom, &bytes);
        pthread_attr_destroy(&attributes);
        top = (const char *)bottom + bytes;
    }
    return top;
}

typedef void Jump(jmp_buf to, int value);
// NOLINTNEXTLINE(misc-use-internal-linkage): the linker finds it
Jump unmark_and_jump __asm__("__wrap_longjmp"), jump __asm__("__real_longjmp");

void unmark_and_jump(jmp_buf to, int value)
{
    enum { DEEP_BYTES = 60 << 20 };
    const char *here = __builtin_frame_address(0), *top = stack_top();
    if (top && top - here > DEEP_BYTES)
        __asan_unpoison_memory_region(here, (size_t)(top - here));
    jump(to, value);
}
