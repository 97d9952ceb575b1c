//! The interpreter turns every mistake in a kernel into an error.

use super::{code_of, open};
use crate::{
    case::{Binding, Compile, Format, Layout, Sampler, Shape},
    device::{
        driver::{Device, code::*},
        kernel::Program,
        sim::ptx::parse,
    },
    random::Random,
    testing::random_cases,
};

fn kernel(body: &str) -> String {
    format!(
        ".version 7.8 .target sm_75 .address_size 64 .global .texref unbound;
        .visible .entry k(.param .u64 given) {{
            .reg .pred %p; .reg .b32 %r<4>; .reg .b64 %given;
            ld.param.u64 %given, [given]; {body}
        }}"
    )
}

fn run(device: &Device, body: &str, parameter: u64) -> u32 {
    let module = device.module(&kernel(body), &Compile::default()).unwrap();
    unsafe { module.launch("k", [2, 1, 1], [3, 1], &[parameter]).unwrap() };
    code_of(device.synchronize())
}

#[test]
fn threads_share_memory_through_atomics() {
    let device = open("").unwrap();
    let (memory, mut sum) = (device.allocate(4).unwrap(), [0; 4]);
    memory.upload(0, &sum).unwrap();
    let body = "mov.u32 %r0, %tid.x; setp.eq.u32 %p, %r0, 1; @!%p add.u32 %r0, %r0, 10;
        red.global.add.u32 [%given], %r0;";
    assert_eq!(run(&device, body, memory.raw()), SUCCESS);
    memory.download(0, &mut sum).unwrap();
    assert_eq!(u32::from_le_bytes(sum), 2 * (10 + 1 + 12));
}

#[test]
fn a_bad_access_ruins_the_context() {
    for (body, code) in [
        ("ld.global.u32 %r0, [%given+12];", SUCCESS),
        ("ld.global.u32 %r0, [%given+16];", ILLEGAL_ADDRESS),
        ("st.global.u32 [%given+-4], %r0;", ILLEGAL_ADDRESS),
        (
            "st.global.v2.u32 [%given+4], {%r0, %r1};",
            MISALIGNED_ADDRESS,
        ),
        ("txq.width.b32 %r0, [%given];", ILLEGAL_ADDRESS),
        ("txq.width.b32 %r0, [unbound];", ILLEGAL_ADDRESS),
        ("AGAIN: bra AGAIN;", LAUNCH_TIMEOUT),
    ] {
        let device = open("").unwrap();
        let memory = device.allocate(16).unwrap();
        assert_eq!(run(&device, body, memory.raw()), code, "{body}");
        assert_eq!(code_of(device.allocate(1)), code, "{body}");
    }
}

#[test]
fn a_fetch_needs_the_right_geometry_and_a_live_array() {
    for (geometry, keep_array, code) in [
        ("2d", true, SUCCESS),
        ("a1d", true, ILLEGAL_INSTRUCTION),
        ("2d", false, ILLEGAL_ADDRESS),
    ] {
        let device = open("").unwrap();
        let layout = Layout::array(Shape::D2, Format::F32, 1, [1; 3]);
        let array = device.array(&layout).unwrap();
        let object = unsafe {
            device.texture_object(&layout, array.raw() as u64, None, &Sampler::default())
        };
        let (object, _array) = (object.unwrap(), keep_array.then_some(array));
        let body = format!("tex.{geometry}.v4.f32.f32 {{%r0, %r1, %r2, %r3}}, [%given, {{0, 0}}];");
        assert_eq!(run(&device, &body, object.raw()), code);
    }
}

#[test]
fn what_it_cannot_run_does_not_load() {
    for (body, problem) in [
        ("sin.approx.f32 %r0, %r1;", "unknown"),
        ("add.u32 %r0, %r1;", "wrong operands"),
        ("mov.u32 %r4, 0;", "`%r4` is not declared"),
        ("bra NOWHERE;", "no label"),
        ("call k;", "no function"),
    ] {
        let error = parse(&kernel(body)).err().expect(body);
        assert!(error.contains(problem), "{error}");
    }
}

#[test]
fn damaged_ptx_never_panics() {
    let (mut random, mut refused) = (Random::new(1), 0);
    for case in random_cases(2, 300) {
        let mut text = Program::new(&case, Binding::Object).ptx();
        assert_eq!(parse(&text).err(), None);
        let at = random.below(text.len() as u32) as usize;
        let end = text.len().min(at + random.below(12) as usize);
        let damage = random.pick(&["", "{", "}", "[", ",", ";", "é", "99999999999"]);
        text.replace_range(at..end, damage);
        refused += usize::from(parse(&text).is_err());
    }
    assert!(refused > 200);
}
