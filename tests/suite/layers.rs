//! Imports run one way, and only the layers that may make evidence do so.

use std::path::{Path, PathBuf};

/// Each uses only those before it.
const LAYERS: [&str; 12] = [
    "base",
    "logic",
    "model",
    "front",
    "solver",
    "interpreter",
    "kernel",
    "outcome",
    "engines",
    "families",
    "commands",
    "report",
];

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(rust_files(&path));
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            files.push(path);
        }
    }
    files
}

/// The layers that `code` names. Anything else after `crate::` would hide its layer behind a re-export.
fn named_layers(code: &str) -> Result<Vec<&'static str>, String> {
    let code = code.lines().filter(|line| !line.trim_start().starts_with("//"));
    let paths = code.flat_map(|line| line.split("crate::").skip(1));
    let layer = |path: &str| {
        let first = path.split(|c: char| !c.is_alphanumeric() && c != '_').next();
        LAYERS.into_iter().find(|layer| Some(*layer) == first).ok_or(format!("crate::{path}"))
    };
    paths.map(layer).collect()
}

/// Each file of a layer but its tests, with its code.
fn files_of(layer: &str) -> Vec<(PathBuf, String)> {
    let files = rust_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer));
    let code = |path: &PathBuf| {
        let text = std::fs::read_to_string(path).unwrap();
        text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned()
    };
    let is_test = |path: &PathBuf| path.ends_with("tests.rs") || path.parent().unwrap().ends_with("tests");
    files.into_iter().filter(|path| !is_test(path)).map(|path| (path.clone(), code(&path))).collect()
}

#[test]
fn a_layer_uses_only_those_before_it() {
    for (position, layer) in LAYERS.into_iter().enumerate() {
        for (path, code) in files_of(layer) {
            let named = named_layers(&code).unwrap_or_else(|unknown| panic!("{path:?} uses {unknown}"));
            let later = named.into_iter().find(|named| !LAYERS[..=position].contains(named));
            assert_eq!(later, None, "{path:?}");
            assert!(!code.contains("super::super"), "{path:?} hides where an import comes from");
        }
    }
}

#[test]
fn the_kernel_uses_neither_the_front_end_nor_the_interpreter() {
    for (path, code) in files_of("kernel") {
        let named = named_layers(&code).unwrap();
        assert!(!named.contains(&"front") && !named.contains(&"interpreter"), "{path:?}");
    }
}

#[test]
fn every_folder_is_a_layer() {
    let source = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).unwrap();
    let mut names: Vec<_> = source.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.retain(|name| !LAYERS.contains(&name.as_str()));
    names.sort();
    assert_eq!(names, ["cli", "lib.rs", "main.rs"]);
}

#[test]
fn the_reader_of_imports_sees_each_form() {
    assert_eq!(
        named_layers("use crate::kernel::{A, B};\nlet x = crate::report::text();"),
        Ok(vec!["kernel", "report"])
    );
    assert!(named_layers("use crate::Network;").is_err());
    assert!(named_layers("use crate::{kernel, report};").is_err());
}
