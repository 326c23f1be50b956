function __fish_cargo_fuzzpath
    set -l words (commandline -opc)
    complete -C (string join ' ' -- (string escape -- $words[2..-1]) (commandline -ct))
end

complete -c fuzzpath -n '__fish_seen_subcommand_from VERBS' -a '(cargo fuzzpath list 2>/dev/null)' -d Target
complete -c cargo -n '__fish_seen_subcommand_from fuzzpath' -f -a '(__fish_cargo_fuzzpath)'
