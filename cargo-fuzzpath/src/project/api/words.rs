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
