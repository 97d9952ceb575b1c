//! The pipe that takes libFuzzer's inputs to a worker. A full pipe holds libFuzzer back.

use super::inputs::BATCH_CASES;
use crate::{device::child::journal::Input, search::generate::INPUT_BYTES};
use std::{
    fs::File,
    io::{BufWriter, Read},
    path::Path,
};

pub const IS_OPEN: &str = "the supervisor holds the feed open";
const BATCH_BYTES: usize = BATCH_CASES as usize * INPUT_BYTES;

pub fn open_to_send(path: &Path) -> BufWriter<File> {
    let pipe = File::options().write(true).open(path).expect(IS_OPEN);
    BufWriter::with_capacity(BATCH_BYTES, pipe)
}

/// Waits for a whole batch. The last one may be shorter, and those after it are empty.
pub fn receive_batch(pipe: &File) -> Vec<Input> {
    let mut batch = pipe.take(BATCH_BYTES as u64);
    let mut bytes = Vec::with_capacity(BATCH_BYTES);
    batch.read_to_end(&mut bytes).expect(IS_OPEN);
    bytes.as_chunks().0.to_vec()
}
