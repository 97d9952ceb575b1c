use super::{Program, store::Store, surface::SurfaceKernel};
use crate::{
    case::{Binding, Compile, Limits, Named, Shape, SurfaceInstruction},
    testing::random_cases,
};
use std::{collections::HashSet, fs, process::Command};

pub fn assemble(ptx: &str, compile: &Compile) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("kernel.ptx"), ptx).unwrap();
    let mut ptxas = Command::new("ptxas");
    ptxas.current_dir(&folder).args([
        "kernel.ptx",
        "-arch=sm_90",
        &format!("-O{}", compile.optimization),
    ]);
    ptxas.args(compile.registers.map(|cap| format!("-maxrregcount={cap}")));
    let output = ptxas.output().expect("ptxas is on PATH");
    assert!(
        output.status.success(),
        "{}\n{ptx}",
        String::from_utf8_lossy(&output.stderr)
    );
}

#[test]
#[ignore = "needs ptxas"]
fn ptxas_accepts_generated_kernels() {
    let mut programs = HashSet::from([Program::bare_references(1)]);
    for case in random_cases(3, 1500) {
        if case
            .misuse(&Limits::DOCUMENTED)
            .is_none_or(|misuse| misuse.harmless)
        {
            programs.extend(
                case.bindings()
                    .iter()
                    .map(|&binding| Program::new(&case, binding)),
            );
        }
    }
    assert!(programs.len() > 300);
    programs
        .iter()
        .for_each(|program| assemble(&program.ptx(), &program.kernel.compile));
}

#[test]
#[ignore = "needs ptxas"]
fn ptxas_accepts_store_kernels() {
    assemble(&Store::Global.ptx(), &Compile::default());
    for &shape in Shape::ALL.iter().filter(|shape| !shape.is_cube()) {
        for texel_bytes in [1, 2, 4, 8, 16] {
            assemble(
                &Store::Surface { shape, texel_bytes }.ptx(),
                &Compile::default(),
            );
        }
    }
}

#[test]
#[ignore = "needs ptxas"]
fn ptxas_accepts_every_surface_instruction() {
    let mut kernels = HashSet::new();
    for (&shape, binding) in Shape::ALL
        .iter()
        .flat_map(|shape| [(shape, Binding::Object), (shape, Binding::Reference)])
    {
        kernels.extend(
            SurfaceInstruction::all(shape).map(|it| SurfaceKernel::new(it, shape, binding, None)),
        );
    }
    assert_eq!(kernels.len(), 16 + 14);
    for kernel in kernels {
        assemble(&kernel.ptx(), &Compile::default());
    }
}
