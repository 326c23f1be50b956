//! Edges over time, as one SVG with a small panel for each target.

use crate::engine::Engine;
use crate::results::Results;
use crate::stats::Spread;
use crate::suite::{Score, Suite, SuiteTarget};
use crate::{stops, table};

const COLUMNS: usize = 4;
const HEADER: f64 = 62.0;
const CELL_WIDTH: f64 = 230.0;
const CELL_HEIGHT: f64 = 184.0;
/// The plot inside a cell; the rest holds its title and labels.
const PLOT_LEFT: f64 = 52.0;
const PLOT_TOP: f64 = 26.0;
const PLOT_WIDTH: f64 = 160.0;
const PLOT_HEIGHT: f64 = 126.0;

/// Colour, line width and dashes. The peers differ in more than colour.
fn style(engine: Engine) -> (&'static str, f64, &'static str) {
    match engine {
        Engine::Fuzzpath => ("#d55e00", 2.5, "none"),
        Engine::Libfuzzer => ("#0072b2", 1.5, "none"),
        Engine::Asan => ("#56a4d9", 1.5, "5 3"),
        Engine::Libafl => ("#00875f", 1.5, "2 2"),
        Engine::Afl => ("#a0508c", 1.5, "7 2 2 2"),
    }
}

/// `None` when no edges were counted.
pub fn draw(results: &Results) -> Option<String> {
    let suites = Suite::ALL.into_iter().filter(|suite| suite.score() == Score::Edges);
    let targets: Vec<&SuiteTarget> = suites.flat_map(|suite| results.targets(suite)).collect();
    let width = CELL_WIDTH * COLUMNS as f64;
    let height = HEADER + CELL_HEIGHT * targets.len().div_ceil(COLUMNS) as f64;
    let mut svg = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="11">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        r#"<text x="16" y="24" font-size="14">Edges over time: the median and range of the trials, with time on a log scale</text>"#.into(),
    ];
    for (index, engine) in results.engines(&targets).into_iter().enumerate() {
        let x = 16.0 + 160.0 * index as f64;
        svg.push(line(engine, [(x, 44.0), (x + 28.0, 44.0)].into_iter()));
        svg.push(format!(r#"<text x="{}" y="48" font-size="12">{engine}</text>"#, x + 34.0));
    }
    for (index, target) in targets.iter().enumerate() {
        let x = CELL_WIDTH * (index % COLUMNS) as f64 + PLOT_LEFT;
        let y = HEADER + CELL_HEIGHT * (index / COLUMNS) as f64 + PLOT_TOP;
        svg.push(format!(r#"<g transform="translate({x} {y})">"#));
        svg.extend(panel(results, target).into_iter().flatten());
        svg.push("</g>".into());
    }
    svg.push("</svg>\n".into());
    (!targets.is_empty()).then(|| svg.join("\n"))
}

fn panel(results: &Results, target: &SuiteTarget) -> Option<Vec<String>> {
    let curves: Vec<_> = results.on(target).map(|(e, series)| (e, series.curve())).collect();
    let points = || curves.iter().flat_map(|(_, curve)| curve);
    let times = Spread::of(points().map(|(time, _)| *time))?;
    let most = points().map(|(_, edges)| edges.high).fold(1.0, f64::max);
    let step = tick_step(most);
    let ticks = (most / step).ceil();
    let x = |time: f64| PLOT_WIDTH * (time / times.low).ln() / (times.high / times.low).ln();
    let y = |edges: f64| PLOT_HEIGHT * (1.0 - edges / (ticks * step));

    let mut svg =
        vec![format!(r#"<text y="-9" font-size="13" font-weight="bold">{}</text>"#, target.name)];
    for edges in (0..=ticks as u32).map(|tick| f64::from(tick) * step) {
        svg.push(format!(r##"<path d="M0 {:.1}h{PLOT_WIDTH}" stroke="#e2e2e2"/>"##, y(edges)));
        svg.push(label(-6.0, y(edges) + 4.0, "end", &table::count(edges)));
    }
    // Up to five labels fit, and the last is the most wanted.
    let labelled = stops::coarse(times.high);
    for &time in labelled.iter().rev().step_by(labelled.len().div_ceil(5)) {
        let text = format!("{} s", (time * 100.0).round() / 100.0);
        svg.push(label(x(time), PLOT_HEIGHT + 16.0, "middle", &text));
    }
    // In reverse, so that fuzzpath is drawn on top.
    for (engine, curve) in curves.iter().rev() {
        let highs = curve.iter().map(|(time, edges)| (x(*time), y(edges.high)));
        let lows = curve.iter().map(|(time, edges)| (x(*time), y(edges.low)));
        let (outline, colour) = (coordinates(highs.chain(lows.rev())), style(*engine).0);
        svg.push(format!(r#"<polygon points="{outline}" fill="{colour}" opacity="0.13"/>"#));
        svg.push(line(*engine, curve.iter().map(|(time, edges)| (x(*time), y(edges.median)))));
    }
    Some(svg)
}

/// The smallest round step that reaches `most` in five ticks.
fn tick_step(most: f64) -> f64 {
    let power = 10f64.powf((most / 5.0).log10().floor()).max(1.0);
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power);
    steps.find(|step| 5.0 * step >= most).unwrap_or(10.0 * power)
}

fn coordinates(points: impl Iterator<Item = (f64, f64)>) -> String {
    let pairs: Vec<String> = points.map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
    pairs.join(" ")
}

fn line(engine: Engine, points: impl Iterator<Item = (f64, f64)>) -> String {
    let ((colour, width, dashes), points) = (style(engine), coordinates(points));
    format!(
        r#"<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}" stroke-linejoin="round"/>"#
    )
}

fn label(x: f64, y: f64, anchor: &str, text: &str) -> String {
    format!(r##"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}" fill="#555">{text}</text>"##)
}

#[test]
fn ticks_are_round_numbers() {
    assert_eq!([3.0, 239.0, 690.0, 3565.0].map(tick_step), [1.0, 50.0, 200.0, 1000.0]);
}
