//! The two yardsticks, on the baseline case with nothing judged: the harness that one would write
//! first, and the least that the driver can be asked to do.

use super::rate;
use crate::{
    case::{Binding, Case, State},
    driver::{
        Array, Called, CopySource, DEFAULT_STREAM, Device, Module, TextureObject, abi::CUstream,
        encode,
    },
    generate,
    kernel::{self, Program, record},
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

    fn texture(
        &self,
        device: &Device,
        texels: &[u8],
        stream: Option<CUstream>,
    ) -> Called<(TextureObject, Array)> {
        let (layout, sampler) = (
            &self.case.textures[0].layout,
            &self.case.textures[0].sampler,
        );
        let array = device.array(&encode::array(layout))?;
        let handle = array.raw() as u64;
        device.copy(
            encode::copy(layout, handle, &layout.level(0)),
            CopySource::Host(texels),
            stream,
        )?;
        Ok((device.texture_object(layout, handle, None, sampler)?, array))
    }

    fn record(&self, output: u64, points: u64, object: &TextureObject) -> Vec<u32> {
        let mut words = self.program.record(&self.case);
        self.program
            .place(&mut words, output, &[points], &[object.raw()]);
        words
    }

    fn launch(&self, device: &Device, records: u64, count: usize) -> Called<()> {
        let ([across, down], function) = (
            self.case.schedule().grid(),
            self.module.function(kernel::ENTRY)?,
        );
        device.launch(
            function,
            [across, down, count as u32],
            self.case.launch.block,
            DEFAULT_STREAM,
            &[records],
        )
    }
}

/// Cases a second when each allocates an array and two buffers, copies, launches, reads and frees.
pub fn plain(device: &Device, time: Duration) -> Called<f64> {
    let baseline = Baseline::new(device)?;
    let (points_bytes, mut results) = (4 * baseline.points.len(), vec![0; baseline.output_bytes]);
    rate(time, || {
        let (object, array) = baseline.texture(device, &baseline.texels, None)?;
        let input = device.allocate(points_bytes + baseline.program.record_bytes())?;
        let output = device.allocate(baseline.output_bytes)?;
        let words = [
            &baseline.points[..],
            &baseline.record(output.raw(), input.raw(), &object),
        ]
        .concat();
        device.upload(input.raw(), cast_slice(&words), None)?;
        baseline.launch(device, input.raw() + points_bytes as u64, 1)?;
        device.download(&mut results, output.raw())?;
        object.release().and(array.release()).map(|()| 1)
    })
}

/// Cases a second when each has a new array and object, and many share buffers and a launch.
pub fn floor(device: &Device, time: Duration) -> Called<f64> {
    let baseline = Baseline::new(device)?;
    let _anchor = baseline.texture(device, &baseline.texels, None)?;
    let inputs = [&baseline.texels[..], cast_slice(&baseline.points)].concat();
    let records_at = inputs.len() + FLOOR_BATCH * baseline.output_bytes;
    let mut mapped =
        device.allocate_mapped(records_at + FLOOR_BATCH * baseline.program.record_bytes())?;
    let (base, host) = (mapped.device, mapped.bytes_mut());
    host[..inputs.len()].copy_from_slice(&inputs);
    rate(time, || {
        let create =
            |_| baseline.texture(device, &host[..baseline.texels.len()], Some(DEFAULT_STREAM));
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
        baseline.launch(device, base + records_at as u64, FLOOR_BATCH)?;
        device.synchronize().map(|()| FLOOR_BATCH)
    })
}
