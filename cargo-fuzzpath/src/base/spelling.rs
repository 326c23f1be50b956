//! Guesses what a misspelt name was meant to be.

/// "Did you mean …? ", or nothing if no known name is close.
pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    likeliest(name, known).map(|guess| format!("Did you mean `{guess}`? ")).unwrap_or_default()
}

/// The name that a misspelt one most likely means.
pub fn likeliest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = known.into_iter().map(|known| (strsim::jaro(name, known), known));
    scored.filter(|&(score, _)| score > 0.75).max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}
