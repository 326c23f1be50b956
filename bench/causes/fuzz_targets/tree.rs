//! fdt 0.1.5
#![no_main]
use libfuzzer_sys::fuzz_target;

fuzz_target!(|data: &[u8]| {
    let Ok(tree) = fdt::Fdt::new(data) else { return };
    for node in tree.all_nodes().take(50) {
        node.properties().take(50).for_each(|property| _ = std::hint::black_box(property));
    }
});
