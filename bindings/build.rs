//! Digests the source. A cluster's tasks are paths in a search whose shape depends on every tuning
//! constant, so only processes with equal digests may share them.

use std::path::{Path, PathBuf};
use std::{fs, io};

use xxhash_rust::xxh3::Xxh3;

fn main() -> io::Result<()> {
    let mut pending = ["src", "../src"].map(PathBuf::from).to_vec();
    let mut digest = Xxh3::new();
    pending.iter().for_each(|root| println!("cargo::rerun-if-changed={}", root.display()));
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
            let mut entries = entries.collect::<io::Result<Vec<_>>>()?;
            entries.sort();
            pending.extend(entries);
        } else if path.extension() == Some(Path::new("rs").as_os_str()) {
            // Git on Windows may check the same source out with other line ends.
            fs::read_to_string(path)?.lines().for_each(|line| digest.update(line.as_bytes()));
        }
    }
    println!("cargo::rustc-env=SOURCE_DIGEST={:016x}", digest.digest());
    Ok(())
}
