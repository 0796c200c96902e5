//! Which source files use which, as far as their paths show it.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

/// Such as `["daemon", "session", "task"]`.
pub type ModulePath = Vec<String>;

#[derive(Default)]
struct Module {
    /// Every path into this crate that it names.
    paths: Vec<ModulePath>,
    /// What each name that it imports stands for. Under `cfg` there can be several meanings.
    imported: BTreeMap<String, Vec<ModulePath>>,
}

pub struct Imports(BTreeMap<ModulePath, Module>);

impl Imports {
    /// Takes each file's path below `src`, and its code.
    pub fn of<'a>(files: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let comment = Regex::new(r"(?m)^\s*//.*$|pub\(in [^)]*\)").unwrap();
        let statement = Regex::new(r#"\buse ([^;"]+);"#).unwrap();
        let inline = Regex::new(r"(?:^|[^:\w$])(\w+(?:::\w+)+)").unwrap();
        let mut modules = BTreeMap::new();
        for (file, code) in files {
            let name = file.trim_end_matches(".rs").trim_end_matches("/mod");
            let own: ModulePath = name.split('/').map(str::to_owned).collect();
            let code = comment.replace_all(code, "");
            let mut module = Module::default();
            for written in statement.captures_iter(&code).flat_map(|found| flattened(&found[1])) {
                let (path, alias) = written.split_once(" as ").unwrap_or((&written, &written));
                let Some(path) = absolute(path, &own, &code) else { continue };
                let name = alias.rsplit("::").next().unwrap().to_owned();
                module.imported.entry(name).or_default().push(path.clone());
                module.paths.push(path);
            }
            let rest = statement.replace_all(&code, "");
            module.paths.extend(
                inline.captures_iter(&rest).filter_map(|found| absolute(&found[1], &own, &code)),
            );
            modules.insert(own, module);
        }
        Self(modules)
    }

    /// The modules that define what `path` names, once re-exports are followed.
    fn homes(&self, path: &[String]) -> Vec<ModulePath> {
        let Some(len) = (1..=path.len()).rev().find(|len| self.0.contains_key(&path[..*len]))
        else {
            return Vec::new();
        };
        let (module, rest) = path.split_at(len);
        match rest.first().and_then(|name| self.0[module].imported.get(name)) {
            Some(meanings) => {
                meanings.iter().flat_map(|it| self.homes(&[it, &rest[1..]].concat())).collect()
            }
            None => vec![module.to_vec()],
        }
    }

    /// The modules that are in a circle of imports, or between two circles.
    pub fn in_circles(&self) -> Vec<String> {
        let mut uses: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for (own, module) in &self.0 {
            let homes = module.paths.iter().flat_map(|path| self.homes(path));
            uses.insert(own.clone(), homes.filter(|home| home != own).collect());
        }
        // A module that uses none of the rest, or that none of the rest uses, is in no circle.
        loop {
            let left: BTreeSet<_> = uses.keys().cloned().collect();
            let used: BTreeSet<_> = uses.values().flatten().cloned().collect();
            uses.retain(|own, others| used.contains(own) && !others.is_disjoint(&left));
            if uses.len() == left.len() {
                return left.iter().map(|module| module.join("::")).collect();
            }
        }
    }
}

/// The paths in a `use`. rustfmt leaves no group inside a group here.
fn flattened(tree: &str) -> Vec<String> {
    let Some((prefix, group)) = tree.split_once("::{") else { return vec![tree.to_owned()] };
    assert!(!group.contains('{'), "{tree}");
    let names =
        group.trim_end_matches('}').split(',').map(str::trim).filter(|name| !name.is_empty());
    names
        .map(|name| if name == "self" { prefix.to_owned() } else { format!("{prefix}::{name}") })
        .collect()
}

/// `None` for a path that leads out of the crate, or starts with an imported name.
fn absolute(written: &str, own: &[String], code: &str) -> Option<ModulePath> {
    let parts: Vec<_> = written.split("::").map(str::to_owned).collect();
    match parts[0].as_str() {
        "crate" => Some(parts[1..].to_vec()),
        "self" => Some([own, &parts[1..]].concat()),
        "super" => {
            let levels = parts.iter().take_while(|part| *part == "super").count();
            Some([&own[..own.len() - levels], &parts[levels..]].concat())
        }
        child if code.contains(&format!("mod {child};")) => Some([own, &parts].concat()),
        _ => None,
    }
}

#[test]
fn a_circle_is_found_through_a_re_export_or_a_plain_path() {
    let parent = ("a/mod.rs", "mod b; mod c; pub use self::b::B; fn f() { c::g() }");
    let circles =
        |b, c| Imports::of([parent, ("a/b.rs", b), ("a/c.rs", c)].into_iter()).in_circles();
    assert!(circles("", "use super::B;").is_empty());
    assert_eq!(circles("use super::c::{self, g};", "use super::B;"), ["a::b", "a::c"]);
    assert_eq!(circles("", "fn g() { super::f() }"), ["a", "a::c"]);
}
