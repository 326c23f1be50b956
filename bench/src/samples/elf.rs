//! ELF object files with code, data, symbols and a relocation.

use object::write::{Object, Relocation, StandardSection, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationEncoding, RelocationFlags, RelocationKind,
    SymbolFlags, SymbolKind, SymbolScope,
};

/// One of 64 bits and one of 32.
pub fn all() -> Vec<Vec<u8>> {
    let files = [Architecture::X86_64, Architecture::I386].map(file);
    files.map(|file| file.expect("the sample is a valid object file")).into()
}

fn file(architecture: Architecture) -> object::write::Result<Vec<u8>> {
    let mut file = Object::new(BinaryFormat::Elf, architecture, Endianness::Little);
    let code = file.section_id(StandardSection::Text);
    let data = file.section_id(StandardSection::Data);
    let mut define = |name: &str, kind, section, bytes: &[u8]| {
        let symbol = file.add_symbol(Symbol {
            name: name.into(),
            value: 0,
            size: 0,
            kind,
            scope: SymbolScope::Dynamic,
            weak: false,
            section: SymbolSection::Undefined,
            flags: SymbolFlags::None,
        });
        file.add_symbol_data(symbol, section, bytes, 4);
        symbol
    };
    // `mov eax, greeting` and `ret`.
    define("greet", SymbolKind::Text, code, &[0xb8, 0, 0, 0, 0, 0xc3]);
    let symbol = define("greeting", SymbolKind::Data, data, b"hello\0");
    let (kind, encoding) = (RelocationKind::Absolute, RelocationEncoding::Generic);
    let flags = RelocationFlags::Generic { kind, encoding, size: 32 };
    file.add_relocation(code, Relocation { offset: 1, symbol, addend: 0, flags })?;
    file.write()
}
