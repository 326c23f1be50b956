//! Shell completions.

use crate::settings::checked;

#[test]
fn bash_completes_commands_options_values_and_targets_and_leaves_cargo_alone() {
    let project = checked("");
    let offer = |line: &str| {
        let script = format!(
            r#"theirs() {{ COMPREPLY=(build); }}; complete -F theirs cargo
            source <(cargo fuzzpath completions bash)
            COMP_WORDS=(cargo {line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _cargo_with_fuzzpath cargo "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
            echo -n "${{COMPREPLY[*]}}""#
        );
        project.paste(&script).exits(0).stdout
    };
    assert_eq!(offer("b"), "build");
    assert_eq!(offer("fuzzpath tm"), "tmin");
    assert_eq!(offer("fuzzpath run --until"), "--until-plateau");
    assert_eq!(offer("fuzzpath test -s ''"), "none address leak thread");
    assert_eq!(offer("fuzzpath run -O checked_t"), "checked_typed");
    for shell in ["zsh", "fish"] {
        project.run(&format!("completions {shell}")).exits(0).prints("until-plateau");
    }
}
