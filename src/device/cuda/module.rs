//! The calls that load a module and launch its kernel.

use super::{
    abi::*,
    call::{Argument, Handle, Kind, Null, Passes, Typed, Value, named},
    function::{self as cu, Call},
    names,
};
use crate::case::Compile;
use std::ffi::c_void;

/// The compiler's options that differ from the driver's defaults: their count, names and values.
fn options(compile: &Compile) -> (u32, Typed<*const u32>, Typed<*mut usize>) {
    let level =
        Some(compile.optimization).filter(|&level| level != Compile::default().optimization);
    let all = [
        (JIT_OPTIMIZATION_LEVEL, level),
        (JIT_MAX_REGISTERS, compile.registers),
    ];
    let number = |number: u32| Value::from(u64::from(number));
    let given = all
        .into_iter()
        .filter_map(|(option, value)| Some((number(option), number(value?))));
    let (options, values): (Vec<_>, Vec<_>) = given.unzip();
    let count = options.len() as u32;
    let array = |c_type, kind, elements| match count {
        0 => Argument::Null,
        _ => Argument::Array(c_type, kind, elements),
    };
    let options = Typed::new(array(
        "CUjit_option",
        Kind::Choice(names::jit_option),
        options,
    ));
    let values = Typed::new(array("void *", Kind::HostAddress, values));
    (count, options, values)
}

/// The image is PTX, or the address of a cubin.
pub fn load(
    module: Handle<CUmodule>,
    image: impl Passes<*const c_void>,
    compile: &Compile,
) -> Call {
    let (count, options, values) = options(compile);
    cu::cuModuleLoadDataEx(module.result(), image, count, options, values)
}

pub fn load_library(
    library: Handle<CUlibrary>,
    image: impl Passes<*const c_void>,
    compile: &Compile,
) -> Call {
    let (count, options, values) = options(compile);
    cu::cuLibraryLoadData(
        library.result(),
        image,
        options,
        values,
        count,
        Null,
        Null,
        0u32,
    )
}

/// The calls that make a cubin, which lives as long as the linker.
pub fn link(
    linker: Handle<CUlinkState>,
    cubin: Handle<*mut c_void>,
    size: Typed<*mut usize>,
    ptx: String,
    compile: &Compile,
) -> Vec<Call> {
    let ((count, options, values), kind) =
        (options(compile), named(JIT_INPUT_PTX, names::jit_input));
    // An exported program spells the same PTX with other spaces, and must measure it itself.
    let bytes = Typed::new(Argument::SizeOfText(ptx.len() + 1));
    vec![
        cu::cuLinkCreate(count, options, values, linker.result()),
        cu::cuLinkAddData(linker, kind, ptx, bytes, Null, 0u32, Null, Null),
        cu::cuLinkComplete(linker, cubin.result(), size),
    ]
}

pub fn launch(
    function: Handle<CUfunction>,
    [across, down, deep]: [u32; 3],
    [width, height]: [u32; 2],
    stream: Handle<CUstream>,
    parameters: Vec<Value>,
) -> Call {
    cu::cuLaunchKernel(
        function, across, down, deep, width, height, 1u32, 0u32, stream, parameters, Null,
    )
}
