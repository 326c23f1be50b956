// Runs a libFuzzer target under afl-fuzz, in persistent mode with inputs in shared memory.

#include <limits.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/prctl.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void __afl_manual_init(void);
int __afl_persistent_loop(unsigned int runs);
extern uint8_t *__afl_fuzz_ptr;
extern uint32_t *__afl_fuzz_len;
int __afl_sharedmem_fuzzing = 1;

// afl-fuzz chooses its mode by searching the binary for these.
static const char *volatile MODES[] = {"##SIG_AFL_PERSISTENT##", "##SIG_AFL_DEFER_FORKSRV##"};

// The fork server has a session of its own, which a signal to afl-fuzz's group misses.
static void die_with_parent(void) { prctl(PR_SET_PDEATHSIG, SIGKILL); }

int main(int argc, char **argv) {
    // Reading them keeps the linker from dropping them.
    (void)MODES[0];
    (void)MODES[1];
    LLVMFuzzerInitialize(&argc, &argv);

    die_with_parent();
    __afl_manual_init();
    // Only the fork server's children come here, and they do not inherit the setting.
    die_with_parent();

    if (!__afl_fuzz_ptr) {
        fprintf(stderr, "%s takes its inputs from afl-fuzz\n", argv[0]);
        return 2;
    }
    while (__afl_persistent_loop(UINT_MAX)) {
        LLVMFuzzerTestOneInput(__afl_fuzz_ptr, *__afl_fuzz_len);
    }
    return 0;
}
