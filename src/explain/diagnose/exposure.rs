//! Where errors could have been, which is what a pattern of positions is measured against.

/// The positions that were read, and so could have been wrong.
#[derive(Clone, Copy, Debug)]
pub enum Exposure<'a> {
    /// Every position inside an extent, equally often.
    Extent([u32; 3]),
    /// A position for each read.
    Reads(&'a [[u32; 3]]),
    /// The positions of some reads, drawn at random from many more.
    Sample(&'a [[u32; 3]]),
}

impl Exposure<'_> {
    /// The share of reads whose coordinate has this residue. The modulus is a power of two.
    pub(super) fn share(self, axis: usize, modulus: u32, residue: u32) -> f64 {
        let matching = |reads: &[[u32; 3]]| {
            let residues = reads.iter().map(|read| read[axis] & (modulus - 1));
            residues.filter(|&it| it == residue).count() as f64
        };
        match self {
            Self::Extent(extent) => {
                let size = extent[axis].max(1);
                f64::from(size.saturating_sub(residue).div_ceil(modulus)) / f64::from(size)
            }
            Self::Reads(reads) => matching(reads) / reads.len().max(1) as f64,
            // A sample can miss a rare residue, so it errs on the side of chance.
            Self::Sample(reads) => (matching(reads) + 3.0) / (reads.len() as f64 + 3.0),
        }
    }

    /// The share of reads that have this position.
    pub(super) fn share_of(self, position: [u32; 3]) -> f64 {
        // A position which was read is taken to have at least so many reads.
        let (reads, least) = match self {
            Self::Extent(_) => return self.collision(),
            Self::Reads(reads) => (reads, 1),
            Self::Sample(reads) => (reads, 3),
        };
        let matching = reads.iter().filter(|&&read| read == position).count();
        matching.max(least) as f64 / reads.len().max(1) as f64
    }

    /// The chance that two random reads have the same position.
    pub(super) fn collision(self) -> f64 {
        let pairs = |reads: &[[u32; 3]]| {
            let mut sorted = reads.to_vec();
            sorted.sort_unstable();
            let groups = sorted.chunk_by(|a, b| a == b);
            let alike = groups.map(|same| (same.len() as f64).powi(2));
            (alike.sum::<f64>(), reads.len() as f64)
        };
        match self {
            Self::Extent(extent) => extent.map(|n| f64::from(n.max(1)).recip()).iter().product(),
            Self::Reads([]) => 1.0,
            Self::Reads(reads) => {
                let (alike, count) = pairs(reads);
                alike / (count * count)
            }
            // A draw always meets itself, which says nothing of the reads that were not drawn.
            Self::Sample(reads) => {
                let (alike, count) = pairs(reads);
                (alike - count + 6.0) / (count * count - count + 6.0)
            }
        }
    }
}
