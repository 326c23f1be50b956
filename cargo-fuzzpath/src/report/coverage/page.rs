//! Coverage as a web page: the table, and every source with its counts.

use crate::analyses::blockers::Blocker;
use crate::analyses::coverage::{File, Function, Share};
use crate::base::text;
use crate::base::units::{counted, show_count};
use crate::report::html::{self, escape, with_code};
use crate::report::{blocker, place};
use std::slice;

/// With more lines than this, the sources start folded, or the page would be slow to open.
const MOST_UNFOLDED: usize = 2000;

/// What [`sources`] needs.
pub const STYLE: &str = include_str!("page.css");

/// The whole page, for this many inputs.
pub fn page(target: &str, inputs: u64, files: &[File], blockers: &[Blocker]) -> String {
    let title = format!("Coverage of {target}");
    let lines = Share::lines(files);
    let body = format!(
        "<h1>{}</h1>\n<p class=faint>{} ran {} of {}.</p>\n{}{}",
        escape(&title),
        counted(inputs, "input"),
        lines.percent(),
        counted(lines.total as u64, "line"),
        list(blockers, files),
        sources(files, lines.total <= MOST_UNFOLDED),
    );
    html::page(&title, STYLE, &body)
}

/// What blocks the search, with links to the lines that the page has.
fn list(blockers: &[Blocker], files: &[File]) -> String {
    let item = |it: &Blocker| {
        let mut name = escape(&place::position(it.target, &it.location));
        if let Some(index) = files.iter().position(|file| file.path == *it.location.file) {
            name = format!("<a href=\"#f{index}-{}\">{name}</a>", it.location.line);
        }
        format!(
            "<li><span class=wraps>{name}</span><pre>{}</pre><p>{} {}<br><strong>{}</strong></p>\n",
            escape(&blocker::source(it)),
            escape(&blocker::extent(it)),
            escape(&blocker::compared(it).unwrap_or_default()),
            with_code(&blocker::advice(it)),
        )
    };
    match String::from_iter(blockers.iter().map(item)) {
        items if items.is_empty() => items,
        items => format!(
            "<h2>What blocks the search</h2>\n<ol class=blockers>\n{items}</ol>\n<h2>Totals</h2>\n"
        ),
    }
}

/// The table, and then each file.
pub fn sources(files: &[File], are_open: bool) -> String {
    let mut body = format!(
        "{}<h2>Sources</h2>\n\
         <p>Each line has the number of times that it <span class=\"key hit\">ran</span>, \
         <span class=\"key part\">ran in part*</span> or <span class=\"key miss\">never ran</span>.</p>\n",
        table(files),
    );
    for (index, file) in files.iter().enumerate() {
        body += &source(index, file, are_open);
    }
    body
}

fn table(files: &[File]) -> String {
    let row = |class: &str, name: &str, files: &[File]| {
        let (lines, functions) = (Share::lines(files), Share::functions(files));
        format!(
            "<tr class={class}><td class=wraps>{name}<td class=number><span class=bar><span style=\"width:{0}\"></span></span>\
             <td class=number>{0}<td class=number>{lines}<td class=\"number wide\">{functions}\n",
            lines.percent()
        )
    };
    let (mut rows, mut index) = (String::new(), 0);
    for package in files.chunk_by(|a, b| a.package == b.package) {
        rows += &row("package", &escape(&package[0].package), package);
        for file in package {
            let link = format!("<a href=\"#f{index}\">{}</a>", escape(&text::path(&file.path)));
            rows += &row("file", &link, slice::from_ref(file));
            index += 1;
        }
    }
    format!(
        "<table>\n<tr><th><th><th><th class=number>lines<th class=\"number wide\">functions\n{rows}{}</table>\n",
        row("total", "total", files)
    )
}

fn source(index: usize, file: &File, is_open: bool) -> String {
    let text = std::fs::read(&file.path).unwrap_or_default();
    let mut rows = String::new();
    for (number, code) in (1..).zip(String::from_utf8_lossy(&text).lines()) {
        let (class, count) = match file.lines.get(&number) {
            None => ("", String::new()),
            Some(line) if line.count == 0 => (" class=miss", "0".to_owned()),
            Some(line) if line.has_gap => (" class=part", show_count(line.count) + "*"),
            Some(line) => (" class=hit", show_count(line.count)),
        };
        let code = escape(code);
        rows +=
            &format!("<tr id=f{index}-{number}{class}><td>{number}<td>{count}<td>{code}</tr>\n");
    }
    let uncalled = file.functions.iter().filter(|function| function.calls == 0);
    let item = |function: &Function| {
        let name = escape(&function.name);
        format!("<li><a href=\"#f{index}-{}\">{name}</a>", function.line)
    };
    let items: Vec<String> = uncalled.map(item).collect();
    let uncalled = match items.len() {
        0 => String::new(),
        count => format!(
            "<details class=uncalled><summary>{} never called</summary><ul class=\"code wraps\">{}</ul></details>",
            counted(count as u64, "function"),
            items.concat()
        ),
    };
    format!(
        "<details{}><summary>{} <span class=faint>{}</span></summary>\n\
         <div id=f{index} style=\"scroll-margin:3rem\">{uncalled}<div class=\"source code\"><table>\n{rows}</table></div></div></details>\n",
        if is_open { " open" } else { "" },
        escape(&text::path(&file.path)),
        Share::lines(slice::from_ref(file)).percent(),
    )
}
