//! `cuda-driver-sys` always asks the linker for `-lcuda`. texfuzz takes only its types and loads
//! the driver at run time, so an empty archive stands in and no CUDA install is needed.

use std::{env, fs, io, path::PathBuf};

fn main() -> io::Result<()> {
    let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    fs::write(folder.join("libcuda.a"), b"!<arch>\n")?;
    println!("cargo::rustc-link-search=native={}", folder.display());
    println!("cargo::rerun-if-changed=build.rs");
    // The conformance suite embeds this folder.
    println!("cargo::rerun-if-changed=corpus/cases");
    Ok(())
}
