//! The other calls that copy, each as the box copy that it stands for. They trust their host
//! memory as that does.
#![allow(unsafe_code, clippy::missing_safety_doc)]

use super::{
    CuResult,
    context::Context,
    fault::Fault,
    pointer::{In, Out},
    require,
};
use crate::{case::Route, device::cuda::abi::*};

fn host(address: usize) -> CopySide {
    CopySide {
        memory: MEMORY_HOST,
        host: address,
        ..CopySide::default()
    }
}

fn device(address: u64) -> CopySide {
    CopySide {
        memory: MEMORY_DEVICE,
        device: address,
        ..CopySide::default()
    }
}

fn array(handle: u64, x_bytes: usize) -> CopySide {
    CopySide {
        memory: MEMORY_ARRAY,
        array: handle as usize,
        x_bytes,
        ..CopySide::default()
    }
}

/// A method for each call that copies part of a row.
macro_rules! row_copies {
    ($($name:ident($($argument:ident: $type:ty),+) = $from:expr => $to:expr, $bytes:ident $(in $stream:ident)?;)+) => {$(
        pub unsafe fn $name(&mut self, $($argument: $type),+) -> CuResult {
            $(self.check_stream($stream)?;)?
            let copy = Copy3d { from: $from, to: $to, row_bytes: $bytes, height: 1, depth: 1 };
            // SAFETY: the caller's promise.
            unsafe { self.copy(copy, Route::Memcpy1d) }
        }
    )+};
}

impl Context {
    row_copies! {
        host_to_array(to: u64, at: usize, from: In<u8>, bytes: usize) = host(from.address()) => array(to, at), bytes;
        host_to_array_on(to: u64, at: usize, from: In<u8>, bytes: usize, stream: u64) = host(from.address()) => array(to, at), bytes in stream;
        array_to_host(to: Out<u8>, from: u64, at: usize, bytes: usize) = array(from, at) => host(to.address()), bytes;
        array_to_host_on(to: Out<u8>, from: u64, at: usize, bytes: usize, stream: u64) = array(from, at) => host(to.address()), bytes in stream;
        device_to_array(to: u64, at: usize, from: u64, bytes: usize) = device(from) => array(to, at), bytes;
        array_to_device(to: u64, from: u64, at: usize, bytes: usize) = array(from, at) => device(to), bytes;
        array_to_array(to: u64, at: usize, from: u64, start: usize, bytes: usize) = array(from, start) => array(to, at), bytes;
    }

    pub unsafe fn copy_flat(&mut self, copy: In<Copy2d>) -> CuResult {
        let Copy2d {
            from,
            to,
            mut row_bytes,
            height,
        } = copy.read()?;
        let [from, to] = [from, to].map(|it| CopySide {
            x_bytes: it.x_bytes,
            y: it.y,
            memory: it.memory,
            host: it.host,
            device: it.device,
            array: it.array,
            pitch: it.pitch,
            height: it.y.saturating_add(height),
            ..CopySide::default()
        });
        if self.faults.has(Fault::CopyOverruns)
            && (from.memory, to.memory) == (MEMORY_ARRAY, MEMORY_HOST)
        {
            let wider = Copy3d {
                from,
                to,
                row_bytes: row_bytes.next_multiple_of(16),
                height,
                depth: 1,
            };
            row_bytes = if self.fits(&wider) {
                wider.row_bytes
            } else {
                row_bytes
            };
        }
        // SAFETY: the caller's promise. A wider copy stays within the rows' pitch.
        unsafe {
            self.copy(
                Copy3d {
                    from,
                    to,
                    row_bytes,
                    height,
                    depth: 1,
                },
                Route::Memcpy2d,
            )
        }
    }

    pub unsafe fn copy_flat_on(&mut self, copy: In<Copy2d>, stream: u64) -> CuResult {
        self.check_stream(stream)?;
        // SAFETY: the caller's promise.
        unsafe { self.copy_flat(copy) }
    }

    pub unsafe fn copy_batch(
        &mut self,
        count: usize,
        copies: In<BatchCopy>,
        flags: u64,
        stream: u64,
    ) -> CuResult {
        require(flags == 0 && stream != 0)?;
        self.check_stream(stream)?;
        for index in 0..self.faults.batched_copies(count) {
            // SAFETY: the caller's promise.
            unsafe { self.copy(self.of_batch(&copies.element(index)?)?, Route::Batch)? };
        }
        Ok(())
    }

    fn of_batch(&self, copy: &BatchCopy) -> CuResult<Copy3d> {
        let (
            BatchCopy {
                from,
                to,
                extent: [width, height, depth],
                order,
                ..
            },
            mut element,
        ) = (*copy, 1);
        require(order == ACCESS_IN_STREAM_ORDER && !copy.extent.contains(&0))?;
        for operand in [from, to].iter().filter(|it| it.kind == OPERAND_ARRAY) {
            element = self.level_layout(operand.handle)?.element_bytes();
        }
        let [from, to] = [from, to].map(
            |Operand {
                 kind,
                 handle,
                 numbers: [first, second, third],
             }| match kind {
                OPERAND_ARRAY => CopySide {
                    y: second,
                    z: third,
                    ..array(handle, first * element)
                },
                _ => CopySide {
                    pitch: first * element,
                    height: second,
                    ..if self.memory.get(handle, 1).is_some() {
                        device(handle)
                    } else {
                        host(handle as usize)
                    }
                },
            },
        );
        Ok(Copy3d {
            from,
            to,
            row_bytes: width * element,
            height,
            depth,
        })
    }
}
