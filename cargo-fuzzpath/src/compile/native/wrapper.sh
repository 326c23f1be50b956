# Stands in for a build script's C or C++ compiler. The lines above define `usual`, `instrumenting`
# and `is_clang`.
#
# The usual compiler answers every probe and judges every file, so a script sees what it always sees.
# Only an object or a library comes from clang, and only if clang takes the same arguments.

# The code of a build script's own dependencies, and of an excluded crate, is left as it is.
mark=--cfg=fuzzpath_excludes_$(printf %s "$CARGO_PKG_NAME" | tr - _)
case $CARGO_ENCODED_RUSTFLAGS in
*"$mark" | *"$mark"[!a-zA-Z0-9_]*) is_wanted=false ;;
*sancov-module*) is_wanted=true ;;
*) is_wanted=false ;;
esac

case $CARGO_ENCODED_RUSTFLAGS in
*fuzzpath_sanitizer_address*) checks=-fsanitize=address ;;
*) checks= ;;
esac

makes_object=false has_source=false has_objects=false is_shared=false
for word; do
    case $word in
    -c) makes_object=true ;;
    -shared) makes_object=true is_shared=true ;;
    *.o | *.a) has_objects=true ;;
    -E | -S | -M | -MM | -fsanitize-coverage* | -fsanitize=*fuzzer*) is_wanted=false ;;
    # Each compiler has libraries of its own for these.
    -fopenmp* | -fsanitize=* | -fprofile* | --coverage) $is_clang || is_wanted=false ;;
    *.c | *.cc | *.cpp | *.cxx | *.c++ | *.C) has_source=true ;;
    esac
done

if $is_wanted && $makes_object && $has_source &&
    warnings=$(usual "$@" -fsyntax-only 2>&1) && instrumenting "$@" ${checks:+"$checks"} 2>/dev/null; then
    [ -z "$warnings" ] || printf '%s\n' "$warnings" >&2
    exit 0
fi
# The usual compiler can add the sanitizer's checks too, and a script's own programs then need its library.
if [ -n "$checks" ] && ! $is_shared; then
    if $makes_object && $has_source; then
        usual "$@" "$checks" 2>/dev/null && exit 0
    elif $has_objects && ! $makes_object; then
        usual "$@" 2>/dev/null || usual "$@" "$checks"
        exit
    fi
fi
usual "$@"
