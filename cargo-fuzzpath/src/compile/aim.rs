//! Finds the machine code that is at some changed lines, or that leads there.

use super::binary::Binary;
use super::calls;
use super::debug_info::{DebugInfo, Function};
use crate::project::revision::Changes;
use anyhow::Result;
use std::collections::BTreeSet;
use std::ops::Range;

/// How many lines from a change code counts as beside it.
const BESIDE: u32 = 6;

/// Stretches of a binary, each with how near it is to a change. The others have a nearness of zero.
#[derive(Default)]
pub struct Aim {
    stretches: Vec<(Range<usize>, u8)>,
    /// Whether the binary was made from a file that changed, though perhaps only in a constant or a type.
    pub has_changed_source: bool,
}

impl Aim {
    /// The nearness of a changed line's own code. It is one less beside that, and two in the rest of its function.
    pub const AT_CHANGE: u8 = 7;

    /// That for a binary.
    pub fn of(binary: &Binary, changes: &Changes) -> Result<Self> {
        let has_c = changes.keys().any(|file| file.extension().is_some_and(|it| it != "rs"));
        let mut aim = Self { has_changed_source: binary.has_any(changes), ..Self::default() };
        if !aim.has_changed_source && !has_c {
            return Ok(aim);
        }
        let bytes = std::fs::read(binary.path())?;
        let mut info = DebugInfo::of(&bytes)?;
        let functions = info.functions();
        let mut nearness = Vec::new();
        for function in &functions {
            nearness.push(aim.add_lines(&mut info, function, changes)?);
        }
        aim.add_callers(&functions, &calls::among(&functions, &info), nearness);
        Ok(aim)
    }

    /// Whether any of the binary's code is at or beside a change.
    pub fn has_code(&self) -> bool {
        !self.stretches.is_empty()
    }

    /// A start, an end and a nearness for each stretch.
    pub fn numbers(&self) -> Vec<usize> {
        self.stretches
            .iter()
            .flat_map(|(code, nearness)| [code.start, code.end, usize::from(*nearness)])
            .collect()
    }

    /// Adds the code of a function that is at or beside a change, and gives the nearness of the rest of it.
    fn add_lines(
        &mut self,
        info: &mut DebugInfo,
        function: &Function,
        changes: &Changes,
    ) -> Result<u8> {
        let mut nearest = 0;
        for row in info.rows(function)? {
            for place in info.places(row.start)?.into_iter().flatten() {
                let Some(change) = changes.get(&info.files[place.file]) else { continue };
                let is_within = |distance: u32| {
                    let around = place.line.saturating_sub(distance)..=place.line + distance;
                    let has = |lines: &BTreeSet<u32>| lines.range(around.clone()).next().is_some();
                    place.line > 0 && (has(&change.lines) || has(&change.seams))
                };
                if is_within(BESIDE) {
                    let nearness = Self::AT_CHANGE - u8::from(!is_within(0));
                    self.stretches.push((row.clone(), nearness));
                    nearest = nearest.max(nearness);
                }
            }
        }
        Ok(nearest.saturating_sub(2))
    }

    /// A call is as near as the function that it calls, and the rest of the caller one less.
    fn add_callers(
        &mut self,
        functions: &[Function],
        calls: &[Vec<(usize, usize)>],
        mut nearness: Vec<u8>,
    ) {
        for level in (1..Self::AT_CHANGE).rev() {
            for (caller, calls) in calls.iter().enumerate() {
                for &(at, callee) in calls {
                    if nearness[callee] == level && nearness[caller] < level {
                        self.stretches.push((at..at + 1, level));
                        nearness[caller] = level - 1;
                    }
                }
            }
        }
        let near = functions.iter().zip(nearness).filter(|it| it.1 > 0);

        self.stretches
            .extend(near.map(|(function, nearness)| (function.addresses.clone(), nearness)));
    }
}
