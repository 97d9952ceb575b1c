//! Whether two findings with different features are one misreading of one number in the sampler.
//!
//! A driver that caps the anisotropy at 4 fails gradient fetches in one way and level fetches in
//! another. No catalogue lists every such bug, so the value that takes effect is searched for.

use super::{
    cause::Cause,
    predict::{gives, is_valid},
};
use crate::{
    case::{Address, Case, Float, Named, Observation, Sampler},
    device::{
        child::Stop,
        isolated::{Isolated, Trials},
        judge::Oracle,
    },
    search::{minimize::with_points_everywhere, sampler_error::change_samplers},
};

/// Levels are tried in steps of an eighth, up to this many steps either way.
const LEVEL_STEPS: i16 = 128;

/// One number of a sampler.
#[derive(Clone, Copy)]
enum Field {
    Address(usize),
    Border(usize),
    LodBias,
    LodClamp(usize),
    Anisotropy,
}

impl Field {
    fn all() -> impl Iterator<Item = Self> {
        let addresses = (0..3).map(Self::Address);
        let numbers = (0..4).map(Self::Border).chain((0..2).map(Self::LodClamp));
        addresses
            .chain(numbers)
            .chain([Self::LodBias, Self::Anisotropy])
    }

    fn get(self, sampler: &Sampler) -> f32 {
        match self {
            Self::Address(axis) => f32::from(sampler.address[axis] as u8),
            Self::Border(channel) => sampler.border[channel].get(),
            Self::LodBias => sampler.lod_bias.get(),
            Self::LodClamp(end) => sampler.lod_clamp[end].get(),
            Self::Anisotropy => sampler.anisotropy as f32,
        }
    }

    fn set(self, case: &Case, value: f32) -> Case {
        let mut case = case.alone();
        change_samplers(&mut case, None, |sampler| match self {
            Self::Address(axis) => sampler.address[axis] = Address::ALL[value as usize],
            Self::Border(channel) => sampler.border[channel] = Float::new(value),
            Self::LodBias => sampler.lod_bias = Float::new(value),
            Self::LodClamp(end) => sampler.lod_clamp[end] = Float::new(value),
            Self::Anisotropy => sampler.anisotropy = value as u32,
        });
        case
    }

    /// The values that a driver might take for the one that it was given.
    fn misreadings(self, given: f32) -> Vec<f32> {
        let related = [
            -given,
            given / 2.0,
            given * 2.0,
            given - 0.5,
            given + 0.5,
            given - 1.0,
            given + 1.0,
        ];
        match self {
            Self::Address(_) => (0..4u8).map(f32::from).collect(),
            Self::Anisotropy => (0..=16u8).map(f32::from).collect(),
            Self::Border(_) => related.into_iter().chain([0.0, 1.0]).collect(),
            Self::LodBias | Self::LodClamp(_) => {
                let steps = (-LEVEL_STEPS..=LEVEL_STEPS).map(|step| f32::from(step) / 8.0);
                related.into_iter().chain(steps).collect()
            }
        }
    }
}

/// Whether another value in one field of the sampler gives what a case with one texture returned.
pub fn is_one_misreading(oracle: &Oracle, case: &Case, seen: &Observation) -> bool {
    let [texture] = &case.textures[..] else {
        return false;
    };
    Field::all().any(|field| {
        let given = field.get(&texture.sampler);
        let fits = |&value: &f32| gives(oracle, &field.set(case, value), seen);
        given != 0.0 && field.misreadings(given).iter().any(fits)
    })
}

/// The case with each of the numbers that choose its level in turn made to play no part.
pub fn with_one_number_less(case: &Case) -> Vec<Case> {
    let last_level = (case.textures[0].layout.levels - 1) as f32;
    let neutral = [
        (Field::LodClamp(1), last_level),
        (Field::LodClamp(0), 0.0),
        (Field::Anisotropy, 0.0),
        (Field::LodBias, 0.0),
    ];
    let is_set = |(field, _): &(Field, f32)| field.get(&case.textures[0].sampler) != 0.0;
    let cases = neutral
        .into_iter()
        .filter(is_set)
        .map(|(field, value)| field.set(case, value));
    cases.filter(|other| other != case).collect()
}

/// Whether another value in one field gives the results of the `second` finding, and the case of the
/// `first` misreads the second's value as that same one. Both run with many points, since a single
/// result fits many values by chance.
pub fn misread_alike(device: &mut Isolated, first: &Cause, second: &Cause) -> Result<bool, Stop> {
    let is_about_values = |it: &Cause| it.known.is_steady() && !it.finding.mismatches.is_empty();
    let ([first_texture], [texture], Some(recorded)) = (
        &first.file.case.textures[..],
        &second.file.case.textures[..],
        &second.file.observed,
    ) else {
        return Ok(false);
    };
    if !is_about_values(first) || !is_about_values(second) {
        return Ok(false);
    }
    let oracle = device.oracle;
    let is_set = |field: &Field| {
        [first_texture, texture]
            .iter()
            .all(|it| field.get(&it.sampler) != 0.0)
    };
    'fields: for field in Field::all().filter(is_set) {
        let given = field.get(&texture.sampler);
        let mut fitting = field.misreadings(given);
        fitting.retain(|&value| {
            gives(
                &oracle,
                &field.set(&second.file.case, value),
                &recorded.observation,
            )
        });
        for case in [&first.file.case, &second.file.case] {
            let case = with_points_everywhere(field.set(case, given), [None; 3]);
            if fitting.is_empty() || !is_valid(&oracle, &case) {
                continue 'fields;
            }
            let seen = device.repeat(&case, Trials::ONE)?;
            fitting.retain(|&value| {
                seen.failures > 0 && gives(&oracle, &field.set(&case, value), &seen.observation)
            });
        }
        if !fitting.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}
