mod problems;

use crate::common::{Folder, Ran, in_repository, simulator_library};
use std::{
    io::{BufRead, BufReader, Write},
    os::unix::fs::symlink,
    process::{Command, Stdio},
};

/// Prints as `runtime.cu` does.
const CUPY_SCRIPT: &str = r#"
import cupy, numpy
from cupy.cuda import runtime, texture
module = cupy.RawModule(code='''extern "C" {
__global__ void in_2d(float *out, cudaTextureObject_t t) { *out = tex2D<float>(t, 1.3f, 0.9f); }
__global__ void by_index(float *out, cudaTextureObject_t t) { *out = tex1Dfetch<float>(t, 3); }
}''')
def show(width, at, kernel, made):
    out = cupy.zeros(1, numpy.float32)
    module.get_function(kernel)((1,), (1,), (out, made))
    print(width, at, '%.9g' % out.get()[0])
floats = texture.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat)
def sampler(filter):
    return texture.TextureDescriptor((runtime.cudaAddressModeClamp,) * 2, filter, runtime.cudaReadModeElementType)
array = texture.CUDAarray(floats, 5, 3)
resource = texture.ResourceDescriptor(runtime.cudaResourceTypeArray, cuArr=array)
first = texture.TextureObject(resource, sampler(runtime.cudaFilterModeLinear))
array.copy_from(cupy.arange(15, dtype=numpy.float32).reshape(3, 5) * 1.5)
show(5, '1.3,0.9', 'in_2d', first)
buffer = cupy.zeros(8, numpy.float32)
resource = texture.ResourceDescriptor(runtime.cudaResourceTypeLinear, arr=buffer, chDesc=floats, sizeInBytes=32)
second = texture.TextureObject(resource, sampler(runtime.cudaFilterModePoint))
buffer += cupy.arange(8, dtype=numpy.float32) + 0.25
show(8, '3', 'by_index', second)
"#;

pub fn run_in(folder: &Folder, line: &str) -> Ran {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    let output = command.args(words).current_dir(folder.path("")).output();
    output
        .unwrap_or_else(|error| panic!("{line}: {error}"))
        .into()
}

fn built(lookup: &str) -> Folder {
    build("program", lookup, (lookup == "RUNTIME").then_some("layer"))
}

/// A folder with `program`, and with the simulator as its `libcuda.so.1`, perhaps behind a layer.
pub fn build(source: &str, lookup: &str, layer: Option<&str>) -> Folder {
    let folder = Folder::new();
    symlink(in_repository("tests/data/capture"), folder.path("source")).unwrap();
    let here = "-L. -Wl,-rpath,$ORIGIN -Wl,--no-as-needed";
    if let Some(layer) = layer {
        symlink(simulator_library(), folder.path("libsim.so")).unwrap();
        run_in(
            &folder,
            &format!("cc -shared -fPIC source/{layer}.c -o libcuda.so.1 {here} -lsim -ldl"),
        )
        .exits(0);
    } else {
        symlink(simulator_library(), folder.path("libcuda.so.1")).unwrap();
    }
    let library = if lookup == "LINKED" {
        "-Wl,--copy-dt-needed-entries -l:libcuda.so.1"
    } else {
        "-ldl"
    };
    run_in(
        &folder,
        &format!("cc -std=gnu11 -pthread -D{lookup} source/{source}.c -o program {here} {library}"),
    )
    .exits(0);
    folder
}

fn cases(folder: &Folder) -> Vec<toml::Table> {
    let files = folder.files("out").into_iter();
    files
        .map(|path| folder.read(path).parse().unwrap())
        .collect()
}

fn values(case: &toml::Table) -> Vec<f64> {
    let values = case["texture"]["values"].as_array().unwrap().iter();
    values.map(|value| value.as_float().unwrap()).collect()
}

/// The texel that `program.c` reads, in each case.
fn texels(folder: &Folder) -> Vec<f64> {
    cases(folder).iter().map(|case| values(case)[4]).collect()
}

/// The summary on one line.
fn summary(ran: Ran) -> Ran {
    let err = ran.err.split_whitespace().collect::<Vec<_>>().join(" ");
    Ran { err, ..ran }
}

pub fn capture(folder: &Folder, arguments: &str) -> Ran {
    summary(folder.run(&format!("capture --out out {arguments}")))
}

/// The first result word that `explain` gives for a fetch.
fn explained(folder: &Folder, case: &str, at: &str) -> f32 {
    let ran = folder.run(&format!("explain --json {case} --at {at}"));
    let line = &ran.exits(0).json()[0];
    let number = line["reported"]["value"]
        .as_str()
        .and_then(|it| it.parse().ok());
    number.unwrap_or_else(|| panic!("{line}"))
}

#[test]
fn a_case_shows_the_programs_own_texel_however_it_finds_the_driver() {
    for lookup in ["LINKED", "DLSYM", "RUNTIME"] {
        let folder = built(lookup);
        let ran = capture(&folder, "-- ./program plain").exits(0);
        assert_eq!(ran.out, "14.25\n", "{lookup}");
        ran.says("a 2d array of 3 x 2 f32 texels")
            .says("found no problem in 1 launch")
            .says("Wrote 1 case");
        assert_eq!(explained(&folder, "out/texture-001.toml", "1.5,1.5"), 14.25);
        folder.run("replay --driver sim out").exits(0);
    }
}

#[test]
fn a_campaign_around_captured_cases_finds_the_faults_of_such_textures_alone() {
    let folder = built("LINKED");
    capture(&folder, "./program plain").exits(0);
    let fuzz = |fault: &str| {
        let flags = "--from out --seed 1 --cases 600 --stop-at-first";
        folder.run(&format!("fuzz {flags} --driver sim:{fault}"))
    };
    // That fault needs pitched memory, and the program has an array.
    fuzz("border-as-clamp").exits(0);
    fuzz("no-border-colour").exits(1);
    assert_eq!(
        folder.only_finding().1["texture"]["format"].as_str(),
        Some("f32")
    );
    folder.copy_case("pitch-not-aligned");
    let refused = folder.run("fuzz --driver sim --from pitch-not-aligned.toml");
    refused
        .exits(2)
        .says("left out as a misuse")
        .says("no valid case");
}

#[test]
fn a_program_that_crashes_exits_or_is_ended_keeps_its_status_and_its_cases() {
    let folder = built("LINKED");
    capture(&folder, "./program crash")
        .exits(128 + 6)
        .says("SIGABRT");
    capture(&folder, "./program exit").exits(7);
    capture(&folder, "./program unused").says("when the texture was created");
    let mut waiting = folder
        .command("capture --out out ./program wait")
        .spawn()
        .unwrap();
    BufReader::new(waiting.stdout.take().unwrap())
        .lines()
        .next();
    run_in(&folder, &format!("kill {}", waiting.id())).exits(0);
    assert_eq!(waiting.wait().unwrap().code(), Some(128 + 15));
    assert_eq!(texels(&folder), [14.25, 14.25, 4.0, 14.25]);
}

#[test]
fn texels_come_from_the_launch_that_was_given_the_texture() {
    let folder = built("RUNTIME");
    capture(&folder, "./program late")
        .exits(0)
        .says("before launch 2, which was given the texture");
    assert_eq!(capture(&folder, "./program graph").exits(0).out, "24.25\n");
    assert_eq!(texels(&folder), [14.25, 24.25]);
    // Where parameters cannot be read, any launch may be the one.
    let folder = built("LINKED");
    capture(&folder, "env TEXFUZZ_SIM_FAULT=cuda-12.2 ./program late").exits(0);
    assert_eq!(texels(&folder), [4.0, 14.25]);
}

#[test]
fn repeats_make_one_case_and_limits_say_what_they_left_out() {
    let folder = built("RUNTIME");
    capture(&folder, "./program again")
        .says("launches that were not looked at")
        .says("Wrote 1 case ");
    capture(&folder, "./program fork")
        .says("in 2 launches")
        .says("Wrote 1 case ");
    capture(&folder, "./program frames")
        .says("after the first 8")
        .says("Wrote 8 cases");
    capture(&folder, "--max-cases 3 ./program frames")
        .says("5 cases past --max-cases")
        .says("Wrote 3 cases");
    capture(&folder, "--max-bytes 50 ./program frames")
        .says("--max-bytes was used up")
        .says("Wrote 2 cases");
    capture(&folder, "--max-bytes 0 ./program plain").says("without its texels");
    assert_eq!(folder.files("out").len(), 16);
}

#[test]
fn every_kind_of_memory_is_captured_and_misuse_is_named() {
    let folder = built("RUNTIME");
    let ran = capture(&folder, "./program other-memory").exits(0);
    assert_eq!(ran.out, "55.5\n1\n1\n");
    // The last launch gets a freed texture's handle, but its kernel fetches nothing.
    ran.says("found 2 problems")
    .says("cuTexObjectCreate returned 1 (CUDA_ERROR_INVALID_VALUE): pitch 12 is no multiple of 32")
    .says("a row takes 48 bytes, more than the pitch of 32");
    let cases = cases(&folder);
    assert_eq!(values(&cases[0]), [1.0, 2.0, 3.0, 4.0, 55.5, 6.0]);
    assert_eq!(values(&cases[1]), [1.0, 2.0, 3.0]);
    assert_eq!(values(&cases[2]), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 77.0]);
    assert_eq!(cases[3]["texture"]["pitch"].as_integer(), Some(12));
}

#[test]
fn eight_threads_have_every_texture_captured() {
    for lookup in ["LINKED", "DLSYM"] {
        let folder = built(lookup);
        capture(&folder, "--error-exitcode 1 ./program threads")
            .exits(0)
            .says("in 400 launches");
        let mut texels = texels(&folder);
        texels.sort_by(f64::total_cmp);
        let own = (1..=8).flat_map(|thread| (0..25).map(move |round| 100 * thread + round));
        let firsts = [0].into_iter().chain(own);
        assert_eq!(
            texels,
            Vec::from_iter(firsts.map(|first| f64::from(first + 4)))
        );
    }
}

#[test]
fn a_child_that_outlives_the_program_is_waited_for() {
    let folder = built("LINKED");
    assert_eq!(
        capture(&folder, "./program orphan")
            .exits(0)
            .says("Wrote 1 case")
            .out,
        "14.25\n"
    );
}

#[test]
fn a_reference_is_captured_with_the_settings_of_each_launch() {
    let folder = built("DLSYM");
    let ran = folder
        .run("capture --json --out out ./program reference")
        .exits(0);
    let lines = Ran {
        out: ran.err.clone(),
        ..ran
    }
    .json();
    assert_eq!(lines[1]["requested"][0], r#"address = ["clamp", "border"]"#);
    assert_eq!(lines[2]["cases"], 2);
    assert_eq!(texels(&folder), [14.25, 14.25]);
    assert_eq!(
        cases(&folder)[0]["sampler"]["binding"].as_str(),
        Some("reference")
    );
}

#[test]
fn input_reaches_the_program_and_what_cannot_be_captured_is_an_error() {
    let folder = built("LINKED");
    folder.write(
        "script",
        "read line; echo \"$line\"; echo aside >&2; ./program plain",
    );
    let mut command = folder.command("capture --out out sh script");
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"typed\n").unwrap();
    let ran = Ran::from(child.wait_with_output().unwrap()).exits(0);
    assert_eq!(
        (&*ran.out, ran.err.lines().next()),
        ("typed\n14.25\n", Some("aside"))
    );
    assert_eq!(texels(&folder), [14.25]);
    capture(&folder, "true")
        .exits(0)
        .says("No texture reached the driver");
    capture(&folder, "./absent")
        .exits(2)
        .says("cannot run ./absent");
    folder.write("static.c", "int main(void) { return 0; }");
    run_in(&folder, "cc -static static.c -o static").exits(0);
    capture(&folder, "./static")
        .exits(2)
        .says("did not load the capturing library");
    folder
        .run("capture --out script true")
        .exits(2)
        .says("cannot write to script");
}

/// Each line of output is a texture's width, the coordinates of a fetch, and its value.
fn check_on_gpu(folder: &Folder, program: &str, textures: usize) {
    let alone = run_in(folder, program).exits(0);
    let captured = folder.run(&format!("capture --out out -- {program}"));
    println!(
        "{program}:\n{}captured:\n{}{}",
        alone.out, captured.out, captured.err
    );
    let files = folder.files("out");
    files
        .iter()
        .for_each(|file| println!("{}", folder.read(file)));
    assert_eq!(captured.exits(0).out, alone.out);
    assert_eq!([alone.out.lines().count(), files.len()], [textures; 2]);
    folder.run("replay out").exits(0);
    println!(
        "{}",
        folder.run("fuzz --from out --cases 1000").exits(0).out
    );
    for ((line, case), file) in alone.out.lines().zip(cases(folder)).zip(files) {
        let [width, at, value] = line.split(' ').collect::<Vec<_>>().try_into().unwrap();
        assert_eq!(case["texture"]["extent"][0].to_string(), width);
        assert_eq!(
            Ok(explained(folder, file.to_str().unwrap(), at)),
            value.parse(),
            "{line}"
        );
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_a_runtime_program_is_captured() {
    for flags in ["", "--default-stream per-thread"] {
        let folder = Folder::new();
        folder.write("runtime.cu", include_str!("../data/capture/runtime.cu"));
        run_in(
            &folder,
            &format!("nvcc -arch=native {flags} runtime.cu -o runtime"),
        )
        .exits(0);
        check_on_gpu(&folder, "./runtime", 8);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_a_cupy_script_is_captured() {
    let folder = Folder::new();
    folder.write("script.py", CUPY_SCRIPT);
    check_on_gpu(&folder, "python3 script.py", 2);
}
