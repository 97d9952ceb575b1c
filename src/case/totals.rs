//! The limits on a case's size and work, which add up over its earlier cases.

use super::{
    Case, Fetch, Step, Texture,
    check::{Checked, ensure},
};

/// Bytes of all the textures of a case together.
pub const MAX_TEXTURE_BYTES: usize = 1 << 30;
/// Points of all the fetches of a case together.
pub const MAX_POINTS: usize = 1 << 25;
/// Fetches that a case runs through one binding, over all its launches and repeats.
pub const MAX_FETCHES: usize = 1 << 29;
/// Output words of those launches.
pub const MAX_OUTPUT_WORDS: usize = 1 << 29;
pub const MAX_EARLIER: usize = 8192;

/// The table that a limit is reported at, what it counts, and the limit.
const LIMITS: [(&str, &str, usize); 5] = [
    ("texture", "bytes of texels", MAX_TEXTURE_BYTES),
    ("step", "bytes of writes", MAX_TEXTURE_BYTES),
    ("fetch", "points", MAX_POINTS),
    ("launch", "fetches", MAX_FETCHES),
    ("launch", "result words", MAX_OUTPUT_WORDS),
];

/// A count for each of the limits.
#[derive(Clone, Copy, Default)]
pub(super) struct Totals([usize; LIMITS.len()]);

impl Totals {
    /// Adds a well-formed case, but not its earlier ones.
    pub fn with(self, case: &Case) -> Self {
        let written = case.steps.iter().filter_map(Step::written);
        let bytes_of =
            |(texture, region): (usize, _)| case.textures[texture].layout.written_bytes(region);
        let filled = case.steps.iter().map(|step| match *step {
            Step::FillNeighbours { texture } => case.textures[texture].layout.neighbour_bytes(),
            _ => 0,
        });
        let launches = case.fetch_steps().count() * case.launch.repeats as usize;
        let schedule = case.schedule();
        let own = [
            // Memory is given back from case to case. What adds up is the work of filling it.
            case.textures.iter().map(Texture::filled_bytes).sum(),
            written.map(bytes_of).chain(filled).sum(),
            case.fetches.iter().map(Fetch::point_count).sum(),
            schedule.fetches().saturating_mul(launches),
            (schedule.slots().saturating_mul(schedule.width())).saturating_mul(launches),
        ];
        Self(std::array::from_fn(|at| self.0[at].saturating_add(own[at])))
    }

    pub fn check(self) -> Checked {
        for (count, (key, things, limit)) in self.0.into_iter().zip(LIMITS) {
            ensure!(
                count <= limit,
                key,
                "{count} {things} are past the limit of {limit}"
            );
        }
        Ok(())
    }
}

impl Case {
    /// How many of the last of these cases it can have as its earlier ones.
    #[doc(hidden)]
    pub fn room_for(&self, earlier: &[Self]) -> usize {
        let mut totals = Totals::default().with(self);
        let fits = |case: &&Self| {
            totals = totals.with(case);
            totals.check().is_ok()
        };
        earlier
            .iter()
            .rev()
            .take(MAX_EARLIER)
            .take_while(fits)
            .count()
    }
}
