/* Included in every instrumented file. Build scripts link programs and libraries of their own from
   such files, without the runtime, whose definitions take the place of these in a target. */
#define FUZZPATH_CALLBACK(name) \
    __asm__(".pushsection .text\n.weak __sanitizer_cov_" name "\n.type __sanitizer_cov_" name \
            ", @function\n__sanitizer_cov_" name ": ret\n.popsection");

FUZZPATH_CALLBACK("8bit_counters_init")
FUZZPATH_CALLBACK("pcs_init")
FUZZPATH_CALLBACK("trace_cmp1")
FUZZPATH_CALLBACK("trace_cmp2")
FUZZPATH_CALLBACK("trace_cmp4")
FUZZPATH_CALLBACK("trace_cmp8")
FUZZPATH_CALLBACK("trace_const_cmp1")
FUZZPATH_CALLBACK("trace_const_cmp2")
FUZZPATH_CALLBACK("trace_const_cmp4")
FUZZPATH_CALLBACK("trace_const_cmp8")
FUZZPATH_CALLBACK("trace_switch")

#undef FUZZPATH_CALLBACK
