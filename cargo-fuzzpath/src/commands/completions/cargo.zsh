# Cargo's own completion calls the function that is named after a subcommand.
_cargo-fuzzpath() {
    local -a verbs=(VERBS) targets
    if (( CURRENT > 2 && ${verbs[(Ie)$words[2]]} )) && [[ $words[CURRENT] != -* && $words[CURRENT-1] != -* ]]; then
        targets=(${(f)"$(cargo fuzzpath list 2>/dev/null)"})
        compadd -a targets
    fi
    _fuzzpath "$@"
}

_cargo_only_fuzzpath() {
    if (( CURRENT > 2 )) && [[ $words[2] == fuzzpath ]]; then
        shift words
        (( CURRENT-- ))
        _cargo-fuzzpath "$@"
    else
        _default
    fi
}

(( $+_comps[cargo] )) || compdef _cargo_only_fuzzpath cargo
