//! Reads a library's source files into flat lists of modules, types and functions.

use super::attributes::Attributes;
use super::library::Library;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{quote, ToTokens};
use std::path::{Path, PathBuf};
use syn::{Attribute, Fields, FnArg, Generics, Ident, ImplItem, Item, Signature, Type};
use syn::{ItemImpl, ItemMod, UseTree, Visibility};

/// An index into one of the lists of [`Items`].
pub type Id = usize;

/// What a name stands for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Definition {
    Module(Id),
    Type(Id),
    Function(Id),
    Constant(Id),
    /// Something whose source was not read, by its path.
    Foreign(Vec<String>),
}

/// All that a library declares.
#[derive(Default)]
pub struct Items {
    /// The first is the library's root.
    pub modules: Vec<Module>,
    pub types: Vec<TypeItem>,
    pub functions: Vec<Function>,
    pub impls: Vec<Impl>,
    /// Each constant's module and type.
    pub constants: Vec<(Id, Type)>,
    /// The other crates that were read, since they are re-exported: each one's name and root.
    pub crates: Vec<(String, Id)>,
}

/// A module, with the names that it binds.
pub struct Module {
    pub parent: Option<Id>,
    pub root: Id,
    /// Where it is defined, from the crate's name on.
    pub path: String,
    pub is_2015: bool,
    pub bindings: Vec<Binding>,
}

/// A name that a module defines or imports.
pub struct Binding {
    pub name: String,
    /// Whether it is `pub`, and meant to be used.
    pub is_offered: bool,
    pub source: Source,
}

/// Where a name comes from.
pub enum Source {
    Defined(Definition),
    Import(Vec<String>),
    Glob(Vec<String>),
    Crate(String),
}

/// A struct, enum, trait or alias.
pub struct TypeItem {
    pub name: String,
    pub module: Id,
    pub generics: Generics,
    pub derives: Vec<String>,
    pub alias_of: Option<Type>,
    /// How many an enum has.
    pub variants: usize,
    /// An enum's first variant without fields.
    pub plain_variant: Option<String>,
}

/// A function or a method.
pub struct Function {
    pub module: Id,
    /// The `impl` that it is in.
    pub owner: Option<Id>,
    pub is_offered: bool,
    pub signature: Signature,
    pub body: TokenStream,
}

/// An `impl` block, as it is written.
pub struct Impl {
    pub module: Id,
    pub generics: Generics,
    pub self_type: Type,
    pub of_trait: Option<syn::Path>,
    /// An iterator's `Item`.
    pub item: Option<Type>,
}

impl Items {
    /// Parses a library's source.
    pub fn read(library: &Library) -> Self {
        let mut items = Self::default();
        items.read_crate(library);
        items
    }

    fn read_crate(&mut self, library: &Library) {
        let root = self.modules.len();
        let (path, is_2015) = (library.name.clone(), library.is_2015);
        self.modules.push(Module { parent: None, root, path, is_2015, bindings: Vec::new() });
        let mut reader = Reader { items: self, library, open_files: Vec::new() };
        reader.file(root, &library.root, true);

        for dependency in &library.dependencies {
            let exports_it = |binding: &Binding| match &binding.source {
                Source::Import(path) | Source::Glob(path) => path.first() == Some(&dependency.name),
                Source::Crate(name) => *name == dependency.name,
                Source::Defined(_) => false,
            };
            let mut bindings = self.modules[root..].iter().flat_map(|module| &module.bindings);
            if bindings.any(|binding| binding.is_offered && exports_it(binding))
                && self.crates.iter().all(|(name, _)| *name != dependency.name)
            {
                self.crates.push((dependency.name.clone(), self.modules.len()));
                self.read_crate(dependency);
            }
        }
    }
}

struct Reader<'a> {
    items: &'a mut Items,
    library: &'a Library,
    /// With `#[path]`, a module can hold itself.
    open_files: Vec<PathBuf>,
}

/// Where a module's children are looked for, with and without `#[path]`.
struct Folders {
    explicit: PathBuf,
    implicit: PathBuf,
}

impl Reader<'_> {
    /// A file that cannot be read or parsed is passed over: the compiler will say why.
    fn file(&mut self, module: Id, path: &Path, owns_folder: bool) -> Option<()> {
        let real = path.canonicalize().ok().filter(|real| !self.open_files.contains(real))?;
        let tokens = std::fs::read_to_string(path).ok()?.parse().ok()?;
        let file: syn::File = syn::parse2(with_opaque_bodies(tokens)).ok()?;
        let attributes = self.present(&file.attrs)?;
        let explicit = path.parent()?.to_owned();
        let implicit = if owns_folder { explicit.clone() } else { path.with_extension("") };
        let folders = Folders { explicit, implicit };
        self.open_files.push(real);
        file.items.into_iter().for_each(|item| _ = self.item(module, item, &folders));
        self.open_files.pop();
        (!attributes.is_discouraged).then_some(())
    }

    fn present(&self, attributes: &[Attribute]) -> Option<Attributes> {
        Some(Attributes::read(attributes, &self.library.features)).filter(|all| !all.is_absent)
    }

    fn bind(&mut self, module: Id, name: &Ident, is_offered: bool, source: Source) {
        let binding = Binding { name: name.to_string(), is_offered, source };
        self.items.modules[module].bindings.push(binding);
    }

    fn item(&mut self, module: Id, item: Item, folders: &Folders) -> Option<()> {
        let variants = if let Item::Enum(it) = &item { it.variants.len() } else { 0 };
        let (attributes, visibility, name, generics, alias_of, plain_variant) = match item {
            Item::Struct(it) => (it.attrs, it.vis, it.ident, it.generics, None, None),
            Item::Trait(it) => (it.attrs, it.vis, it.ident, it.generics, None, None),
            Item::Type(it) => (it.attrs, it.vis, it.ident, it.generics, Some(*it.ty), None),
            Item::Enum(it) => {
                let plain = it.variants.iter().find(|variant| {
                    matches!(variant.fields, Fields::Unit)
                        && self.present(&variant.attrs).is_some_and(|all| !all.is_discouraged)
                });
                let plain = plain.map(|variant| variant.ident.to_string());
                (it.attrs, it.vis, it.ident, it.generics, None, plain)
            }
            Item::Mod(it) => return self.module(module, it, folders),
            Item::Impl(it) => return self.implementation(module, it),
            other => return self.value_or_import(module, other),
        };
        let attributes = self.present(&attributes)?;
        let definition = Source::Defined(Definition::Type(self.items.types.len()));
        self.bind(module, &name, is_offered(&visibility, &attributes), definition);
        let (name, derives) = (name.to_string(), attributes.derives);
        self.items.types.push(TypeItem {
            name,
            module,
            generics,
            derives,
            alias_of,
            variants,
            plain_variant,
        });
        Some(())
    }

    fn value_or_import(&mut self, module: Id, item: Item) -> Option<()> {
        match item {
            Item::Fn(it) => {
                let is_offered = is_offered(&it.vis, &self.present(&it.attrs)?);
                let definition = Definition::Function(self.items.functions.len());
                self.bind(module, &it.sig.ident, is_offered, Source::Defined(definition));
                self.function(module, None, is_offered, it.sig, &it.block);
            }
            Item::Const(it) => {
                let is_offered = is_offered(&it.vis, &self.present(&it.attrs)?);
                let definition = Definition::Constant(self.items.constants.len());
                self.bind(module, &it.ident, is_offered, Source::Defined(definition));
                self.items.constants.push((module, *it.ty));
            }
            Item::Use(it) => {
                let is_offered = is_offered(&it.vis, &self.present(&it.attrs)?);
                self.import(module, &it.tree, Vec::new(), is_offered);
            }
            Item::ExternCrate(it) => {
                let is_offered = is_offered(&it.vis, &self.present(&it.attrs)?);
                let name = it.rename.as_ref().map_or(&it.ident, |(_, name)| name);
                self.bind(module, name, is_offered, Source::Crate(it.ident.to_string()));
            }
            _ => {}
        }
        Some(())
    }

    fn import(&mut self, module: Id, tree: &UseTree, mut path: Vec<String>, is_offered: bool) {
        let (last, name) = match tree {
            UseTree::Name(it) => (&it.ident, &it.ident),
            UseTree::Rename(it) => (&it.ident, &it.rename),
            UseTree::Path(it) => {
                path.push(it.ident.to_string());
                return self.import(module, &it.tree, path, is_offered);
            }
            UseTree::Group(group) => {
                let trees = group.items.iter();
                return trees.for_each(|tree| self.import(module, tree, path.clone(), is_offered));
            }
            UseTree::Glob(_) => {
                let glob = Binding { name: String::new(), is_offered, source: Source::Glob(path) };
                return self.items.modules[module].bindings.push(glob);
            }
        };
        path.extend((last != "self").then(|| last.to_string()));
        let name = if name == "self" { path.last().cloned() } else { Some(name.to_string()) };
        let binding = name.map(|name| Binding { name, is_offered, source: Source::Import(path) });
        self.items.modules[module].bindings.extend(binding);
    }

    fn module(&mut self, parent: Id, item: ItemMod, folders: &Folders) -> Option<()> {
        let attributes = self.present(&item.attrs)?;
        let (id, above) = (self.items.modules.len(), &self.items.modules[parent]);
        let path = format!("{}::{}", above.path, item.ident);
        let module = Module { parent: Some(parent), path, bindings: Vec::new(), ..*above };
        self.items.modules.push(module);
        let named = attributes.path.as_ref().map(|path| folders.explicit.join(path));
        let folder = folders.implicit.join(item.ident.to_string().trim_start_matches("r#"));
        let is_usable = match (item.content, named) {
            (Some((_, items)), named) => {
                let folder = named.unwrap_or(folder);
                let folders = Folders { explicit: folder.clone(), implicit: folder };
                items.into_iter().for_each(|item| _ = self.item(id, item, &folders));
                true
            }
            (None, Some(named)) => self.file(id, &named, true).is_some(),
            (None, None) => match folder.join("mod.rs") {
                file if file.is_file() => self.file(id, &file, true).is_some(),
                _ => self.file(id, &folder.with_extension("rs"), false).is_some(),
            },
        };
        let is_offered = is_usable && is_offered(&item.vis, &attributes);
        self.bind(parent, &item.ident, is_offered, Source::Defined(Definition::Module(id)));
        Some(())
    }

    fn implementation(&mut self, module: Id, block: ItemImpl) -> Option<()> {
        let is_hidden = self.present(&block.attrs)?.is_discouraged;
        let (id, mut item) = (self.items.impls.len(), None);
        let of_trait = block.trait_.map(|(path, _)| path);
        for member in block.items {
            match member {
                ImplItem::Fn(it) => {
                    let Some(attributes) = self.present(&it.attrs) else { continue };
                    let is_public = of_trait.is_some() || matches!(it.vis, Visibility::Public(_));
                    let is_offered = is_public && !is_hidden && !attributes.is_discouraged;
                    self.function(module, Some(id), is_offered, it.sig, &it.block);
                }
                ImplItem::Type(it) if it.ident == "Item" => item = Some(it.ty),
                _ => {}
            }
        }
        let (generics, self_type) = (block.generics, *block.self_ty);
        self.items.impls.push(Impl { module, generics, self_type, of_trait, item });
        Some(())
    }

    fn function(
        &mut self,
        module: Id,
        owner: Option<Id>,
        is_offered: bool,
        mut signature: Signature,
        body: &syn::Block,
    ) {
        let is_present = |parameter: &FnArg| match parameter {
            FnArg::Typed(typed) => self.present(&typed.attrs).is_some(),
            FnArg::Receiver(_) => true,
        };
        signature.inputs = signature.inputs.into_iter().filter(is_present).collect();
        let is_plain = signature.asyncness.is_none()
            && signature.abi.is_none()
            && !matches!(signature.safety, syn::Safety::Unsafe(_));
        let (is_offered, body) = (is_offered && is_plain, body.to_token_stream());
        self.items.functions.push(Function { module, owner, is_offered, signature, body });
    }
}

/// Puts the body of each function and trait in a macro's call, which is not parsed. That is quicker,
/// and syntax that is too old or too new for the parser, such as `try!`, then costs no file.
fn with_opaque_bodies(tokens: TokenStream) -> TokenStream {
    let (mut follows_keyword, mut awaits_body) = (false, false);
    let convert = |token: TokenTree| {
        awaits_body |= follows_keyword && matches!(token, TokenTree::Ident(_));
        awaits_body &= !matches!(&token, TokenTree::Punct(mark) if mark.as_char() == ';');
        follows_keyword =
            matches!(&token, TokenTree::Ident(word) if word == "fn" || word == "trait");
        match token {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                let inner = match std::mem::take(&mut awaits_body) {
                    true => quote!(body! #group),
                    false => with_opaque_bodies(group.stream()),
                };
                Group::new(Delimiter::Brace, inner).into()
            }
            other => other,
        }
    };
    tokens.into_iter().map(convert).collect()
}

fn is_offered(visibility: &Visibility, attributes: &Attributes) -> bool {
    matches!(visibility, Visibility::Public(_)) && !attributes.is_discouraged
}
