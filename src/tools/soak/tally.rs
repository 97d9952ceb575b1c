//! The buffer in which kernels count their fetches and errors, and keep the first errors.

use crate::device::driver::{Called, Device, DeviceMemory};

/// Records between two drains. Further errors are only counted.
pub const CAPACITY: usize = 4096;
pub const RECORD_BYTES: usize = 64;
/// Multiprocessor numbers may have gaps, so there is room for many more than any chip has.
pub const MULTIPROCESSOR_SLOTS: usize = 1024;

/// Byte positions. The 64-bit count of errors comes first.
pub const SINK_AT: usize = 8;
pub const COUNTS_AT: usize = 64;
pub const ERROR_COUNTS_AT: usize = COUNTS_AT + 8 * MULTIPROCESSOR_SLOTS;
pub const RECORDS_AT: usize = ERROR_COUNTS_AT + 8 * MULTIPROCESSOR_SLOTS;

pub struct Tally(DeviceMemory);

/// An error as a kernel wrote it. A kernel leaves alone the fields that it has no use for.
pub struct Record {
    pub multiprocessor: u32,
    pub lane: u32,
    pub tile: u32,
    pub loaded: u32,
    /// x and y of a texel, or the number of a filtered fetch.
    pub position: [u32; 2],
    /// What a filtered fetch returned, or the bits by which a point fetch was wrong.
    pub first: [u32; 4],
    pub second: [u32; 4],
}

pub struct Drained {
    /// Both by multiprocessor number.
    pub fetches: Vec<u64>,
    pub errors: Vec<u64>,
    pub records: Vec<Record>,
}

pub fn words_of<const N: usize>(bytes: &[u8]) -> [u32; N] {
    std::array::from_fn(|index| u32::from_le_bytes(bytes.as_chunks().0[index]))
}

impl Tally {
    pub fn new(device: &Device) -> Called<Self> {
        let zeros = vec![0; RECORDS_AT + CAPACITY * RECORD_BYTES];
        let tally = Self(device.allocate(zeros.len())?);
        tally.0.upload(0, &zeros)?;
        Ok(tally)
    }

    pub fn address(&self) -> u64 {
        self.0.raw()
    }

    /// Waits for the device, and takes what its kernels have left.
    pub fn drain(&self, device: &Device) -> Called<Drained> {
        device.synchronize()?;
        let mut head = [0; RECORDS_AT];
        self.0.download(0, &mut head)?;
        self.0.upload(0, &[0; RECORDS_AT])?;
        let counts = head.as_chunks().0.iter().copied().map(u64::from_le_bytes);
        let counts: Vec<_> = counts.collect();
        let mut bytes = vec![0; counts[0].min(CAPACITY as u64) as usize * RECORD_BYTES];
        if !bytes.is_empty() {
            self.0.download(RECORDS_AT, &mut bytes)?;
        }
        let records = bytes.chunks(RECORD_BYTES).map(|record| {
            let [multiprocessor, lane, tile, loaded, x, y] = words_of(record);
            Record {
                multiprocessor,
                lane,
                tile,
                loaded,
                position: [x, y],
                first: words_of(&record[32..]),
                second: words_of(&record[48..]),
            }
        });
        Ok(Drained {
            fetches: counts[COUNTS_AT / 8..ERROR_COUNTS_AT / 8].to_vec(),
            errors: counts[ERROR_COUNTS_AT / 8..].to_vec(),
            records: records.collect(),
        })
    }
}
