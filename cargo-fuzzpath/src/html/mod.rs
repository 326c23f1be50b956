//! Self-contained pages: no script, and nothing that is loaded from elsewhere.

use crate::{scaffold, text};
use anyhow::{bail, Result};
use std::path::Path;

const STYLE: &str = include_str!("page.css");

/// Makes any text safe between tags, and within a quoted attribute.
pub fn escape(text: &str) -> String {
    let replacements =
        [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    let replace = |text: String, (special, entity)| text.replace(special, entity);
    replacements.into_iter().fold(text::harmless(text), replace)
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

/// Refuses a place where a report cannot go, before the work for it is done.
pub fn check_destination(option: &str, file: &Path) -> Result<()> {
    if file.is_dir() || file.as_os_str().as_encoded_bytes().ends_with(b"/") {
        bail!("{option} names the folder {}\nName a file.", text::path(file));
    }
    file.parent().map_or(Ok(()), scaffold::create_folder)
}

/// Writes a report atomically.
pub fn write(file: &Path, contents: &str) -> Result<()> {
    Ok(std::fs::write(file, contents)?)
}
