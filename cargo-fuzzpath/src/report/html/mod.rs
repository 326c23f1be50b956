//! Self-contained pages: no script, and nothing that is loaded from elsewhere.

use crate::common::escape::harmless;

const STYLE: &str = include_str!("page.css");

/// Makes any text safe between tags, and within a quoted attribute.
pub fn escape(text: &str) -> String {
    let replacements =
        [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    let replace = |text: String, (special, entity)| text.replace(special, entity);
    replacements.into_iter().fold(harmless(text), replace)
}

/// The same for a sentence, in which what stands between backticks is code.
pub fn with_code(sentence: &str) -> String {
    let parts = Vec::from_iter(sentence.split('`').map(escape));
    // A value may hold a backtick of its own.
    if parts.len() % 2 == 0 {
        return escape(sentence);
    }
    let pair = |pair: &[String]| {
        pair[0].clone() + &pair.get(1).map_or(String::new(), |it| format!("<code>{it}</code>"))
    };
    parts.chunks(2).map(pair).collect()
}

/// A whole page. `title` is plain text; `style` adds to what all pages share.
pub fn page(title: &str, style: &str, body: &str) -> String {
    let title = escape(title);
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{STYLE}{style}</style>
</head>
<body>
<main>
{body}</main>
</body>
</html>
"#
    )
}
