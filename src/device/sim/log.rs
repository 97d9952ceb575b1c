//! Writes each call and its arguments to the file that `TEXFUZZ_SIM_LOG` names. The host's
//! addresses are left out, so two programs that make the same calls leave the same log.

use super::pointer::{In, Out};
use crate::{device::cuda::abi::*, random::digest};
use std::{env, ffi::c_char, fs::File, io::Write, sync::LazyLock};

static FILE: LazyLock<Option<File>> = LazyLock::new(|| {
    let path = env::var_os("TEXFUZZ_SIM_LOG")?;
    let opened = File::options().append(true).create(true).open(path);
    opened
        .inspect_err(|error| eprintln!("TEXFUZZ_SIM_LOG: {error}"))
        .ok()
});

pub fn line(text: impl FnOnce() -> String) {
    if let Some(mut file) = FILE.as_ref() {
        let _ = file.write_all((text() + "\n").as_bytes());
    }
}

/// For what a call reads through a pointer, beyond its descriptors.
pub fn bytes(bytes: &[u8]) {
    line(|| format!("  {} bytes, {:016x}", bytes.len(), digest(bytes)));
}

pub trait Logged {
    fn logged(&self) -> String;
}

macro_rules! logged {
    ($($($type:ty),+ => |$it:pat_param| $value:expr;)+) => {$($(
        impl Logged for $type {
            fn logged(&self) -> String {
                let $it = self;
                format!("{:?}", $value)
            }
        }
    )+)+};
}

logged! {
    u8, u32, i32, u64, usize, f32 => |it| it;
    In<u32>, In<usize>, In<[f32; 4]>, In<ArrayDesc>, In<FlatArrayDesc> => |it| it.read();
    In<ResourceDesc>, In<TextureDesc>, In<ViewDesc> => |it| it.read();
    In<u8>, In<In<u8>> => |_| "pointer";
    In<c_char> => |it| it.text().map(|text| digest(text.split_whitespace().collect::<String>().as_bytes()));
    In<AllocationProperties>, In<AccessDesc>, In<MapInfo> => |it| it.read();
    In<Copy2d> => |it| it.read().map(|mut copy| {
        (copy.from.host, copy.to.host) = (0, 0);
        copy
    });
    In<BatchCopy> => |it| it.read().map(|mut copy| {
        (copy.from.handle, copy.to.handle) = (0, 0);
        copy
    });
    In<Copy3d> => |it| it.read().map(|mut copy| {
        (copy.from.host, copy.to.host) = (0, 0);
        copy
    });
}

impl<T> Logged for Out<T> {
    fn logged(&self) -> String {
        if self.address() == 0 {
            "NULL"
        } else {
            "result"
        }
        .into()
    }
}
