//! The two yardsticks, on the baseline case with nothing judged: the harness that one would write
//! first, and the least that the driver can be asked to do.
#![allow(unsafe_code)]

use super::rate;
use crate::{
    case::{Binding, Case, State, Texture},
    device::{
        driver::{Array, Called, CopySource, Device, Module, TextureObject},
        kernel::{self, Program, record},
    },
    search::generate,
};
use bytemuck::cast_slice;
use std::time::Duration;

const FLOOR_BATCH: usize = 256;

struct Baseline {
    case: Case,
    program: Program,
    module: Module,
    texels: Vec<u8>,
    points: Vec<u32>,
    output_bytes: usize,
}

impl Baseline {
    fn new(device: &Device) -> Called<Self> {
        let case = generate::baseline(&[]);
        let program = Program::new(&case, Binding::Object);
        Ok(Self {
            module: device.module(&program.ptx(), &case.kernel.compile)?,
            texels: State::new(&case).texels[0].to_vec(),
            points: record::points(&case, &case.fetches[0]),
            output_bytes: 16 * case.schedule().slots(),
            program,
            case,
        })
    }

    /// # Safety
    /// Pinned texels are left alone until the copy has finished.
    unsafe fn texture(
        &self,
        device: &Device,
        texels: CopySource,
    ) -> Called<(TextureObject, Array)> {
        let Texture {
            layout, sampler, ..
        } = &self.case.textures[0];
        let array = device.array(layout)?;
        // SAFETY: the array has this layout.
        unsafe {
            device.write(layout, array.raw() as u64, &layout.level(0), texels)?;
            Ok((
                device.texture_object(layout, array.raw() as u64, None, sampler)?,
                array,
            ))
        }
    }

    fn record(&self, output: u64, points: u64, object: &TextureObject) -> Vec<u32> {
        let mut words = self.program.record(&self.case);
        for (at, value) in self.program.places(output, &[points], &[object.raw()]) {
            (words[at / 4], words[at / 4 + 1]) = (value as u32, (value >> 32) as u32);
        }
        words
    }

    /// # Safety
    /// So many records lie at that address, and what they point to is live.
    unsafe fn launch(&self, records: u64, count: u32) -> Called<()> {
        let ([across, down], block) = (self.case.schedule().grid(), self.case.launch.block);
        // SAFETY: the caller's promise.
        unsafe {
            self.module
                .launch(kernel::ENTRY, [across, down, count], block, &[records])
        }
    }
}

/// Cases a second when each allocates an array and two buffers, copies, launches, reads and frees.
pub fn plain(device: &Device, time: Duration) -> Called<f64> {
    let baseline = Baseline::new(device)?;
    let (points_bytes, mut results) = (4 * baseline.points.len(), vec![0; baseline.output_bytes]);
    rate(time, || {
        // SAFETY: the texels are not pinned.
        let texture = unsafe { baseline.texture(device, CopySource::Host(&baseline.texels))? };
        let input = device.allocate(points_bytes + baseline.program.record_bytes())?;
        let output = device.allocate(baseline.output_bytes)?;
        let words = [
            &baseline.points[..],
            &baseline.record(output.raw(), input.raw(), &texture.0),
        ]
        .concat();
        input.upload(0, cast_slice(&words))?;
        // SAFETY: the record follows the points, and the download waits for the kernel.
        unsafe { baseline.launch(input.raw() + points_bytes as u64, 1)? };
        output.download(0, &mut results).map(|()| 1)
    })
}

/// Cases a second when each has a new array and object, and many share buffers and a launch.
pub fn floor(device: &Device, time: Duration) -> Called<f64> {
    let baseline = Baseline::new(device)?;
    let _anchor = device.array(&baseline.case.textures[0].layout)?;
    let inputs = [&baseline.texels[..], cast_slice(&baseline.points)].concat();
    let records_at = inputs.len() + FLOOR_BATCH * baseline.output_bytes;
    let mut mapped =
        device.allocate_mapped(records_at + FLOOR_BATCH * baseline.program.record_bytes())?;
    let (base, size) = (mapped.device, mapped.size());
    let host = mapped.first_bytes(size);
    host[..inputs.len()].copy_from_slice(&inputs);
    rate(time, || {
        let texels = CopySource::Pinned(&host[..baseline.texels.len()]);
        // SAFETY: only the records are written from here on.
        let create = |_| unsafe { baseline.texture(device, texels) };
        let textures: Vec<_> = (0..FLOOR_BATCH).map(create).collect::<Called<_>>()?;
        for (index, record) in host[records_at..]
            .chunks_mut(baseline.program.record_bytes())
            .enumerate()
        {
            let output = base + (inputs.len() + index * baseline.output_bytes) as u64;
            record.copy_from_slice(cast_slice(&baseline.record(
                output,
                base + baseline.texels.len() as u64,
                &textures[index].0,
            )));
        }
        // SAFETY: the records were just written, and the textures outlive the wait.
        unsafe { baseline.launch(base + records_at as u64, FLOOR_BATCH as u32)? };
        device.synchronize().map(|()| FLOOR_BATCH)
    })
}
