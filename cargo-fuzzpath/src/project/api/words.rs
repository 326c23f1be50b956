//! Takes names apart.

/// The words of a `snake_case` or `CamelCase` name, in lower case.
pub fn of(name: &str) -> Vec<String> {
    let (mut spaced, mut was_lower) = (String::new(), false);
    for c in name.chars() {
        spaced.extend((was_lower && c.is_uppercase()).then_some('_'));
        spaced.extend(c.to_lowercase());
        was_lower = c.is_lowercase() || c.is_numeric();
    }
    spaced.split(['_', '-']).filter(|word| !word.is_empty()).map(Into::into).collect()
}

/// What to call a value of a type: `reader` for a `WavReader`.
pub fn noun(type_name: &str) -> String {
    of(type_name).pop().unwrap_or_default()
}

/// Whether a name has one of these words.
pub fn has_any(name: &str, wanted: &[&str]) -> bool {
    of(name).iter().any(|word| wanted.contains(&word.as_str()))
}

/// A name as it must be written in code.
pub fn escaped(name: &str) -> String {
    let is_keyword = syn::parse_str::<syn::Ident>(name).is_err() || name == "gen";
    format!("{}{name}", if is_keyword && name.starts_with(char::is_alphabetic) { "r#" } else { "" })
}
