_cargo_with_fuzzpath() {
    if [[ ${COMP_WORDS[1]} != fuzzpath || $COMP_CWORD -lt 2 ]]; then
        [[ -n $_cargo_without_fuzzpath ]] && "$_cargo_without_fuzzpath" "$@"
        return
    fi
    local words=("${COMP_WORDS[@]:1}") at=$((COMP_CWORD - 1)) name
    local COMP_WORDS=("${words[@]}") COMP_CWORD=$at
    # Options are on offer unless the last word wants a value.
    _fuzzpath fuzzpath "" "$3"
    if [[ $at -lt 2 || $2 == -* || " VERBS " != *" ${words[1]} "* || ${COMPREPLY[*]} != *--help* ]]; then
        _fuzzpath fuzzpath "$2" "$3"
        return
    fi
    COMPREPLY=()
    while IFS= read -r name; do
        [[ $name == "$2"* ]] && COMPREPLY+=("$name")
    done < <(cargo fuzzpath list 2>/dev/null)
}

# Cargo's own completion may not have been loaded yet.
complete -p cargo &>/dev/null || _completion_loader cargo &>/dev/null
if [[ $(complete -p cargo 2>/dev/null) =~ -F\ ([^ ]+) && ${BASH_REMATCH[1]} != _cargo_with_fuzzpath ]]; then
    _cargo_without_fuzzpath=${BASH_REMATCH[1]}
fi
complete -F _cargo_with_fuzzpath -o bashdefault -o default cargo
