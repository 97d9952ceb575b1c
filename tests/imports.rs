//! The folders of `src/` use one another in one order, and no modules import each other in a circle.
//!
//! A path counts as an import of the file that defines what it names, through any re-exports. An
//! import between files of two folders is also an import between those folders. Tests are left out.

use proc_macro2::{TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use syn::{Attribute, Expr, ImplItem, Item, Token, UseTree, punctuated::Punctuated, visit::Visit};

/// Each may use only those before it. The files beside them are helpers that any folder may use.
const FOLDERS: [&str; 7] = [
    "case", "model", "device", "search", "explain", "tools", "cli",
];

/// Such as `["case", "file", "read"]`.
type Name = Vec<String>;
type Imports = BTreeMap<Name, BTreeSet<Name>>;

#[derive(Default)]
struct Module {
    /// Every path in its code that may name an item.
    paths: Vec<Name>,
    /// The paths of its `use` items.
    uses: Vec<Name>,
    /// The names of its items.
    defines: BTreeSet<String>,
    children: Vec<String>,
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    let mut conditions = attributes.iter().filter(|it| it.path().is_ident("cfg"));
    conditions.any(|it| it.parse_args::<syn::Ident>().is_ok_and(|it| it == "test"))
}

impl Module {
    fn add_use(&mut self, tree: &UseTree, mut path: Name) {
        match tree {
            UseTree::Path(it) => {
                path.push(it.ident.to_string());
                return self.add_use(&it.tree, path);
            }
            UseTree::Group(it) => {
                return it
                    .items
                    .iter()
                    .for_each(|it| self.add_use(it, path.clone()));
            }
            UseTree::Name(it) => path.push(it.ident.to_string()),
            UseTree::Rename(it) => path.push(it.ident.to_string()),
            UseTree::Glob(_) => path.push("*".into()),
        }
        self.paths.push(path.clone());
        self.uses.push(path);
    }

    /// The name of the enum that `named_enum!` declares: its first word outside any brackets.
    fn add_declared(&mut self, tokens: TokenStream) {
        let mut words = tokens
            .into_iter()
            .filter(|it| matches!(it, TokenTree::Ident(_)));
        self.defines.extend(words.next().map(|it| it.to_string()));
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        let (attributes, name) = match item {
            Item::Const(it) => (&it.attrs, Some(&it.ident)),
            Item::Enum(it) => (&it.attrs, Some(&it.ident)),
            Item::Fn(it) => (&it.attrs, Some(&it.sig.ident)),
            Item::Macro(it) => (&it.attrs, it.ident.as_ref()),
            Item::Static(it) => (&it.attrs, Some(&it.ident)),
            Item::Struct(it) => (&it.attrs, Some(&it.ident)),
            Item::Trait(it) => (&it.attrs, Some(&it.ident)),
            Item::Type(it) => (&it.attrs, Some(&it.ident)),
            Item::Impl(it) => (&it.attrs, None),
            Item::Mod(it) => (&it.attrs, None),
            Item::Use(it) => (&it.attrs, None),
            _ => (&Vec::new(), None),
        };
        if is_for_tests(attributes) {
            return;
        }
        self.defines.extend(name.map(ToString::to_string));
        match item {
            Item::Use(it) => self.add_use(&it.tree, Vec::new()),
            Item::Mod(it) if it.content.is_none() => self.children.push(it.ident.to_string()),
            Item::Macro(it) if it.mac.path.is_ident("named_enum") => {
                self.add_declared(it.mac.tokens.clone());
            }
            _ => syn::visit::visit_item(self, item),
        }
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        if !matches!(item, ImplItem::Fn(it) if is_for_tests(&it.attrs)) {
            syn::visit::visit_impl_item(self, item);
        }
    }

    /// The arguments of `format!` and its like are code too.
    fn visit_macro(&mut self, call: &syn::Macro) {
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        arguments
            .iter()
            .flatten()
            .for_each(|it| self.visit_expr(it));
        self.visit_path(&call.path);
    }

    /// `pub(super)` imports nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        let name: Name = path
            .segments
            .iter()
            .map(|it| it.ident.to_string())
            .collect();
        // A single word in lower case is most often a variable.
        if name.len() > 1 || name[0].starts_with(char::is_uppercase) {
            self.paths.push(name);
        }
        syn::visit::visit_path(self, path);
    }
}

fn parse(text: &str) -> Module {
    let mut module = Module::default();
    module.visit_file(&syn::parse_file(text).unwrap());
    module
}

struct Crate(BTreeMap<Name, Module>);

impl Crate {
    fn read(&mut self, name: Name, source: &impl Fn(&Name) -> String) {
        let module = parse(&source(&name));
        for child in &module.children {
            self.read([&name[..], std::slice::from_ref(child)].concat(), source);
        }
        self.0.insert(name, module);
    }

    /// The module that defines what `path` names in `from`, unless that is another crate's.
    fn resolve(&self, from: &[String], path: &[String], depth: u32) -> Option<Name> {
        let [first, rest @ ..] = path else {
            return Some(from.to_vec());
        };
        let (module, depth) = (&self.0[from], depth.checked_sub(1)?);
        match first.as_str() {
            "crate" => self.resolve(&[], rest, depth),
            "super" => self.resolve(from.split_last()?.1, rest, depth),
            "self" | "*" => self.resolve(from, rest, depth),
            _ if module.children.contains(first) => {
                self.resolve(&[from, &path[..1]].concat(), rest, depth)
            }
            _ => {
                let used = |name: &str| {
                    let ends = |used: &&Name| used.len() > 1 && used.last().unwrap() == name;
                    let uses = module.uses.iter().filter(ends);
                    let mut stems = uses.map(|used| &used[..used.len() - 1]);
                    stems.find_map(|stem| self.resolve(from, &[stem, path].concat(), depth))
                };
                let own = || module.defines.contains(first).then(|| from.to_vec());
                used(first).or_else(own).or_else(|| used("*"))
            }
        }
    }

    /// The imports between siblings, and between a module and its children.
    fn imports(&self) -> Imports {
        let mut imports = Imports::new();
        for (from, module) in &self.0 {
            // A module may use its children through their methods alone.
            let children = module.children.iter().map(|child| vec![child.clone()]);
            for path in module.paths.iter().cloned().chain(children) {
                let Some(to) = self.resolve(from, &path, 8).filter(|to| to != from) else {
                    continue;
                };
                let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
                let [from, to] = [from, &to].map(|name| name.iter().take(shared + 1).cloned());
                let targets = imports.entry(from.collect()).or_default();
                targets.insert(to.collect());
            }
        }
        imports
    }
}

fn imports(source: impl Fn(&Name) -> String) -> Imports {
    let mut modules = Crate(BTreeMap::new());
    modules.read(Vec::new(), &source);
    modules.imports()
}

fn file_in_src(name: &Name) -> String {
    let stem = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let stem = stem.join(name.join("/"));
    let files = [
        stem.join("lib.rs"),
        stem.join("mod.rs"),
        stem.with_extension("rs"),
    ];
    std::fs::read_to_string(files.iter().find(|file| file.exists()).unwrap()).unwrap()
}

/// Each import of a later folder, by an earlier one or by a helper.
fn against_the_order(source: impl Fn(&Name) -> String) -> Vec<String> {
    let row = |name: &Name| FOLDERS.iter().position(|folder| *name == [*folder]);
    let mut against = Vec::new();
    for (from, targets) in imports(source).iter().filter(|(from, _)| from.len() == 1) {
        let later = targets.iter().filter(|to| row(to) > row(from));
        against.extend(later.map(|to| format!("{} -> {}", from[0], to[0])));
    }
    against
}

/// Each import that is part of a circle.
fn circles(source: impl Fn(&Name) -> String) -> Vec<String> {
    let (imports, mut circles) = (imports(source), Vec::new());
    for (from, targets) in &imports {
        for to in targets {
            let (mut reached, mut next) = (BTreeSet::new(), vec![to]);
            while let Some(name) = next.pop() {
                if reached.insert(name) {
                    next.extend(imports.get(name).into_iter().flatten());
                }
            }
            if reached.contains(from) {
                circles.push(format!("{} -> {}", from.join("::"), to.join("::")));
            }
        }
    }
    circles
}

#[test]
fn src_has_the_seven_folders_and_each_uses_only_those_before_it() {
    let src = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).unwrap();
    let folders = src.flatten().filter(|entry| entry.path().is_dir());
    let folders: BTreeSet<_> = folders.map(|entry| entry.file_name()).collect();
    assert_eq!(folders, FOLDERS.map(Into::into).into());
    assert_eq!(against_the_order(file_in_src), [""; 0]);
}

#[test]
fn an_import_against_the_order_is_found_even_without_a_circle() {
    let found = against_the_order(|name| {
        match name.join("::").as_str() {
            "" => "mod case; mod model; mod cli; mod text;",
            "case" => "fn f() { format!(\"{}\", crate::model::M); }",
            "model" => "pub struct M;",
            "cli" => "pub struct C(crate::model::M);",
            _ => "use crate::cli::C;",
        }
        .into()
    });
    assert_eq!(found, ["case -> model", "text -> cli"]);
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let circles = circles(file_in_src);
    assert!(circles.is_empty(), "\n{}", circles.join("\n"));
}

#[test]
fn circles_are_found_through_re_exports_and_between_folders() {
    let with = |y: &'static str, b: &'static str| {
        circles(|name| {
            match name.join("::").as_str() {
                "" => "mod a;\nmod b;",
                "a" => "mod x;\nmod y;\npub use {x::*, y::Y};\npub struct A;",
                "a::x" => "use super::Y;\npub struct X(crate::b::B);",
                "a::y" => return format!("pub struct Y;\n{y}"),
                _ => return format!("pub struct B;\n{b}"),
            }
            .into()
        })
    };
    assert!(with("#[cfg(test)]\nuse super::X;", "// use crate::a::Y;").is_empty());
    assert_eq!(with("use super::X;", ""), ["a::x -> a::y", "a::y -> a::x"]);
    assert_eq!(with("", "use crate::{a::Y};"), ["a -> b", "b -> a"]);
    assert!(with("use super::A;", "").contains(&"a::y -> a".into()));
}
