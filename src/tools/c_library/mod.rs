//! The exact model for C and C++. `texfuzz.h` gives the contract of each function, on which every
//! `unsafe` block here relies.

#![allow(unsafe_code, reason = "this is the C ABI")]

mod descriptors;

use crate::{
    device::cuda::abi::{ArrayDesc, ResourceDesc, TextureDesc, ViewDesc},
    model::{Error, Fetches},
};
use descriptors::{OwnedTexture, invalid};
use std::{
    cell::RefCell,
    ffi::{CString, c_char},
    slice,
};

thread_local! {
    static LATEST_ERROR: RefCell<CString> = RefCell::default();
}

/// `texfuzz_status`
#[repr(C)]
enum Status {
    Ok,
    InvalidArgument,
    Misuse,
}

/// `texfuzz_fetches`
#[repr(C)]
struct RawFetches {
    count: usize,
    at: [*const f32; 3],
    index: [*const i32; 3],
    layer: *const i32,
    lod: *const f32,
    dx: [*const f32; 3],
    dy: [*const f32; 3],
    gather: i32,
    component: u32,
    offset: [i32; 3],
    words: u32,
    threads: u32,
}

fn status(work: impl FnOnce() -> Result<(), Error>) -> Status {
    let Err(error) = work() else {
        return Status::Ok;
    };
    LATEST_ERROR.set(CString::new(error.to_string()).unwrap_or_default());
    match error {
        Error::Argument(_) => Status::InvalidArgument,
        Error::Misuse(_) => Status::Misuse,
    }
}

fn given<T>(name: &str, argument: Option<T>) -> Result<T, Error> {
    argument.ok_or_else(|| invalid(format!("{name} is NULL")))
}

/// Checks what can be checked of a pointer to `count` values.
fn check_array<T>(name: &str, start: *const T, count: usize) -> Result<(), Error> {
    given(name, (!start.is_null()).then_some(()))?;
    let fits = start.is_aligned() && count <= isize::MAX as usize / size_of::<T>();
    fits.then_some(())
        .ok_or_else(|| invalid(format!("{name} is misaligned, or too long")))
}

impl RawFetches {
    /// The arrays of an operand, up to the last that is not NULL.
    ///
    /// # Safety
    /// Each of those leads to `count` values.
    unsafe fn columns<T>(&self, name: &str, starts: &[*const T]) -> Result<Vec<&[T]>, Error> {
        let last = starts.iter().rposition(|start| !start.is_null());
        let column = |(axis, &start): (usize, &*const T)| {
            check_array(&format!("{name}[{axis}]"), start, self.count)?;
            // SAFETY: It is aligned and not NULL, and the caller vouches for its length.
            Ok(unsafe { slice::from_raw_parts(start, self.count) })
        };
        let starts = &starts[..last.map_or(0, |last| last + 1)];
        starts.iter().enumerate().map(column).collect()
    }

    /// # Safety
    /// Every pointer that is not NULL leads to `count` values.
    unsafe fn read(&self, axes: usize) -> Result<Fetches<'_>, Error> {
        // SAFETY: The caller vouches for all of them.
        let (at, index, layer, lod, dx, dy) = unsafe {
            (
                self.columns("at", &self.at)?,
                self.columns("index", &self.index)?,
                self.columns("layer", &[self.layer])?,
                self.columns("lod", &[self.lod])?,
                self.columns("dx", &self.dx)?,
                self.columns("dy", &self.dy)?,
            )
        };
        let mut fetches = match (at.is_empty(), index.is_empty()) {
            (_, true) => Fetches::at(&at),
            (true, false) => Fetches::at_indices(&index),
            (false, false) => return Err(invalid("give either at or index, not both")),
        };
        fetches = layer.into_iter().fold(fetches, Fetches::layer);
        fetches = lod.into_iter().fold(fetches, Fetches::lod);
        if !(dx.is_empty() && dy.is_empty()) {
            fetches = fetches.gradients(&dx, &dy);
        }
        if self.gather != 0 {
            fetches = fetches.gather(self.component);
        }
        if let Some(last) = self.offset.iter().rposition(|&texels| texels != 0) {
            fetches = fetches.offset(&self.offset[..axes.max(last + 1)]);
        }
        if self.words != 0 {
            fetches = fetches.words(self.words as usize);
        }
        Ok(fetches.threads(self.threads as usize))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn texfuzz_texture_create(
    texture: *mut *mut OwnedTexture,
    resource: Option<&ResourceDesc>,
    sampler: Option<&TextureDesc>,
    view: Option<&ViewDesc>,
    array: Option<&ArrayDesc>,
    levels: u32,
    texels: *const u8,
    bytes: usize,
) -> Status {
    status(|| {
        check_array("texture", texture, 1)?;
        // SAFETY: It is aligned and not NULL, and the header asks for room for a pointer there.
        let set = |handle| unsafe { texture.write(handle) };
        set(std::ptr::null_mut());
        check_array("texels", texels, bytes)?;
        // SAFETY: It is not NULL, and the header asks for that many bytes.
        let texels = unsafe { slice::from_raw_parts(texels, bytes) };
        let layout = descriptors::layout(given("resource", resource)?, array, levels)?;
        let made = OwnedTexture::new(layout, given("sampler", sampler)?, view, texels)?;
        set(Box::into_raw(Box::new(made)));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn texfuzz_texture_destroy(_texture: Option<Box<OwnedTexture>>) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn texfuzz_fetch(
    texture: Option<&OwnedTexture>,
    fetches: Option<&RawFetches>,
    results: *mut u32,
    bytes: usize,
) -> Status {
    status(|| {
        let texture = given("texture", texture)?;
        // SAFETY: The header asks for `count` values behind each pointer.
        let fetches = unsafe { given("fetches", fetches)?.read(texture.layout.shape.axes()) }?;
        let model = texture.model()?;
        let [count, width] = model.result_shape(&fetches)?;
        let needed = (count * width).saturating_mul(4);
        if bytes != needed {
            return Err(invalid(format!(
                "the results take {needed} bytes, not {bytes}"
            )));
        }
        check_array("results", results, bytes / 4)?;
        // SAFETY: It is aligned and not NULL, and the header asks for that many bytes that overlap no
        // operand. They may be uninitialized, so they are zeroed before they become a slice.
        let results = unsafe {
            results.write_bytes(0, bytes / 4);
            slice::from_raw_parts_mut(results, bytes / 4)
        };
        model.fetch_bits(&fetches, results)
    })
}

#[unsafe(no_mangle)]
extern "C" fn texfuzz_error() -> *const c_char {
    LATEST_ERROR.with_borrow(|text| text.as_ptr())
}
