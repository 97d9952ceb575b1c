//! Bad handles, ranges and descriptors are error codes.

use super::{code_of, open};
use crate::{
    case::{Format, Layout, Region, Resource, Sampler, Setting, Shape, View},
    device::{
        driver::{CopySource, Device, code::*},
        sim,
    },
};

fn flat(format: Format, channels: u32) -> Layout {
    Layout::array(Shape::D2, format, channels, [8, 4, 1])
}

fn upload(device: &Device, to: u64, bytes: &[u8]) -> u32 {
    let api = device.api();
    code_of(unsafe { api.cuMemcpyHtoD(to, bytes.as_ptr().cast(), bytes.len()) })
}

fn create(device: &Device, layout: Layout, view: Option<View>, sampler: Sampler) -> u32 {
    let over = |memory| unsafe { device.texture_object(&layout, memory, view, &sampler) };
    if !layout.resource.is_array() {
        let memory = device.allocate(1024).unwrap();
        return code_of(over(memory.raw() + u64::from(layout.offset)));
    }
    code_of(device.array(&layout).and_then(|it| over(it.raw() as u64)))
}

#[test]
fn it_has_every_function_and_says_that_it_is_simulated() {
    let info = open("").unwrap().info;
    assert!(info.missing.is_empty(), "{:?}", info.missing);
    assert!(info.environment.simulated && info.capability == 90);
    assert_eq!(info.limits, crate::case::Limits::DOCUMENTED);
}

#[test]
#[rustfmt::skip]
fn it_refuses_the_layouts_that_nvidias_driver_refuses() {
    let device = open("").unwrap();
    let array = flat(Format::F32, 1);
    let pitched = Layout { resource: Resource::Pitch2d, pitch: 64, ..array };
    for (layout, code) in [
        (array, SUCCESS),
        (flat(Format::F32, 3), INVALID_VALUE),
        (flat(Format::Bc4, 4), INVALID_VALUE),
        (flat(Format::Bc1Srgb, 4), INVALID_VALUE),
        (Layout { surface: true, ..flat(Format::Bc1, 4) }, NOT_SUPPORTED),
        (Layout::array(Shape::D1, Format::Bc1, 4, [8, 1, 1]), INVALID_VALUE),
        (Layout { shape: Shape::Cube, ..array }, INVALID_VALUE),
        (Layout { shape: Shape::D3, gather: true, ..array }, INVALID_VALUE),
        (Layout { extent: [131_072, 1, 1], ..array }, SUCCESS),
        (Layout { extent: [131_073, 1, 1], ..array }, INVALID_VALUE),
        (Layout { extent: [131_072, 65_536, 1], ..array }, OUT_OF_MEMORY),
        (pitched, SUCCESS),
        (Layout { pitch: 48, ..pitched }, INVALID_VALUE),
        (Layout { offset: 256, ..pitched }, INVALID_VALUE),
        (Layout { format: Format::Unorm8, ..pitched }, INVALID_VALUE),
        // NVIDIA's driver would let this one leave its allocation.
        (Layout { pitch: 512, ..pitched }, INVALID_VALUE),
    ] {
        assert_eq!(create(&device, layout, None, Sampler::default()), code, "{layout:?}");
    }
}

#[test]
fn it_refuses_views_and_flags_that_do_not_suit_the_array() {
    let device = open("").unwrap();
    let viewed = |format, levels| {
        let view = View {
            format: Some(format),
            levels,
            ..View::default()
        };
        let words = flat(Format::U32, 2);
        create(&device, words, Some(view), Sampler::default())
    };
    assert_eq!(viewed((Format::F16, 4), [0, 0]), SUCCESS);
    assert_eq!(viewed((Format::Bc1, 4), [0, 0]), SUCCESS);
    assert_eq!(viewed((Format::F16, 2), [0, 0]), INVALID_VALUE);
    assert_eq!(viewed((Format::F16, 4), [0, 1]), INVALID_VALUE);
    let seamless = Sampler::default().with(Setting::Seamless(true));
    let code = create(&device, flat(Format::U8, 1), None, seamless);
    assert_eq!(code, INVALID_VALUE);
}

#[test]
fn copies_stay_inside_live_memory() {
    let device = open("").unwrap();
    let memory = device.allocate(16).unwrap();
    let address = memory.raw();
    assert_eq!(upload(&device, address + 8, &[1; 8]), SUCCESS);
    for bad in [address + 9, address - 1, 0, u64::MAX] {
        assert_eq!(upload(&device, bad, &[1; 8]), INVALID_VALUE);
    }
    drop(memory);
    let _in_the_same_slot = device.allocate(16).unwrap();
    assert_eq!(upload(&device, address, &[0; 8]), INVALID_VALUE);

    let layout = flat(Format::U8, 1);
    let array = device.array(&layout).unwrap();
    let handle = array.raw() as u64;
    let write = |origin| {
        let region = Region::new(origin, [2, 2, 1]);
        code_of(unsafe { device.write(&layout, handle, &region, CopySource::Host(&[0; 4])) })
    };
    assert_eq!(write([6, 2, 0]), SUCCESS);
    let outside = [[7, 2, 0], [6, 3, 0], [6, 2, 1]];
    assert_eq!(outside.map(write), [INVALID_VALUE; 3]);
    drop(array);
    assert_eq!(write([0; 3]), INVALID_HANDLE);
}

#[test]
fn pinned_memory_is_shared_with_the_device() {
    let device = open("").unwrap();
    let mut mapped = device.allocate_mapped(8).unwrap();
    mapped.first_bytes(8).copy_from_slice(b"abcdefgh");
    assert_eq!(upload(&device, mapped.device + 4, b"WXYZ"), SUCCESS);
    assert_eq!(mapped.first_bytes(8), b"abcdWXYZ");
}

#[test]
fn freeing_returns_the_memory() {
    let device = open("").unwrap();
    let before = device.free_bytes().unwrap();
    let held = (device.allocate(1000), device.array(&flat(Format::U8, 1)));
    assert_eq!(device.free_bytes().unwrap(), before - 1032);
    drop(held);
    assert_eq!(device.free_bytes().unwrap(), before);
}

#[test]
fn partial_and_dead_drivers() {
    let half = open("half-missing").unwrap();
    assert!(half.info.missing.len() * 2 >= 60 && half.has("cuLaunchKernel"));
    let partial = open("not-supported").unwrap();
    assert_eq!(partial.info.limits.cube, 0);
    let code = create(&partial, flat(Format::Bc1, 4), None, Sampler::default());
    assert_eq!(code, NOT_SUPPORTED);
    let failure = |faults| open(faults).err().unwrap().to_string();
    assert!(failure("dead-driver").contains("cuInit"));
    assert!(failure("dead-device@0").contains("cuDevicePrimaryCtxRetain"));
    assert!(open("dead-device@1").is_ok());
}

#[test]
fn a_mistyped_fault_gets_the_nearest_name() {
    assert_eq!(sim::plant(" Leak, hang,"), Ok(()));
    let error = sim::plant("leak,border-clamp").unwrap_err();
    assert!(error.contains("`border-as-clamp`"));
    assert!(sim::plant("leak@x").unwrap_err().contains("device number"));
}
