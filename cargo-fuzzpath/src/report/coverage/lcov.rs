//! Coverage as an LCOV tracefile, which editors and coverage services read.

use crate::analyses::coverage::{File, Share};
use std::slice;

/// The whole file.
pub fn tracefile(files: &[File]) -> String {
    let mut records = Vec::new();
    for file in files {
        records.push(format!("SF:{}", file.path.display()));
        // A name must be unique in its file, and readers cut it at a comma.
        let names = file.functions.iter().enumerate().map(|(index, function)| {
            let is_repeat = file.functions[..index].iter().any(|other| other.name == function.name);
            let suffix = if is_repeat { format!("#{index}") } else { String::new() };
            (function.name.replace(',', ";") + &suffix, function)
        });
        let names: Vec<_> = names.collect();
        records.extend(names.iter().map(|(name, function)| format!("FN:{},{name}", function.line)));
        records
            .extend(names.iter().map(|(name, function)| format!("FNDA:{},{name}", function.calls)));
        let Share { covered, total } = Share::functions(slice::from_ref(file));
        records.push(format!("FNF:{total}\nFNH:{covered}"));
        records
            .extend(file.lines.iter().map(|(number, line)| format!("DA:{number},{}", line.count)));
        let Share { covered, total } = Share::lines(slice::from_ref(file));
        records.push(format!("LF:{total}\nLH:{covered}\nend_of_record"));
    }
    records.join("\n") + "\n"
}
