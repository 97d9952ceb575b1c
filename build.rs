//! Builds the library that `texfuzz capture` preloads, and a stand-in for `libcuda`.

use std::{env, error::Error, fs, path::Path};

const LIBRARY: &str = "src/tools/capture/library";
const SOURCES: [&str; 6] = [
    "hooks", "journal", "launches", "owners", "texels", "textures",
];

fn main() -> Result<(), Box<dyn Error>> {
    let folder = env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?;
    let folder = Path::new(&folder);
    // `cuda-driver-sys` always asks the linker for `-lcuda`. texfuzz takes only its types and loads
    // the driver at run time, so an empty archive stands in and no CUDA install is needed.
    fs::write(folder.join("libcuda.a"), b"!<arch>\n")?;
    println!("cargo::rustc-link-search=native={}", folder.display());
    if env::var_os("CARGO_FEATURE_CLI").is_some() {
        build_capture_library(&folder.join("capture.so"))?;
    }
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed={LIBRARY}");
    // The conformance suite embeds this folder.
    println!("cargo::rerun-if-changed=corpus/cases");
    Ok(())
}

fn build_capture_library(library: &Path) -> Result<(), Box<dyn Error>> {
    let output = cc::Build::new()
        .try_get_compiler()?
        .to_command()
        .args([
            "-std=gnu11",
            "-shared",
            "-fPIC",
            "-fvisibility=hidden",
            "-s",
        ])
        .args(["-Wall", "-Wextra", "-Wshadow", "-Wconversion"])
        // Its `dlsym` must end in a jump, whatever the profile and CFLAGS say.
        .args(["-O2", "-foptimize-sibling-calls", "-fno-sanitize=all"])
        // It is loaded into other people's programs, which may bring an older C library.
        .args(["-U_FORTIFY_SOURCE", "-fno-stack-protector"])
        .args(SOURCES.map(|name| Path::new(LIBRARY).join(name).with_extension("c")))
        .args([
            "-Wl,--no-as-needed",
            "-l:libdl.so.2",
            "-l:libpthread.so.0",
            "-o",
        ])
        .arg(library)
        .output()?;
    for line in String::from_utf8_lossy(&output.stderr).lines() {
        println!("cargo::warning={line}");
    }
    let built = output.status.success().then_some(());
    Ok(built.ok_or("the library for `texfuzz capture` did not compile")?)
}
