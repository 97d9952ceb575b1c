//! The ways in which a driver can get a sampler's settings wrong. One that fits a finding predicts
//! the values of other failures, and one that resets a setting takes an ingredient away.

use crate::case::{Address, Case, Filter, Float, Named, Sampler, Step, named_enum};

/// Past the last level of any texture.
const NO_MOST_LEVEL: f32 = 32.0;

macro_rules! errors {
    (|$sampler:ident| $($error:ident = $name:literal => $change:expr,)+) => {
        named_enum!(SamplerError { $($error = $name),+ });

        impl SamplerError {
            fn change(self, $sampler: &mut Sampler) {
                match self {
                    $(Self::$error => $change),+
                }
            }
        }
    };
}

errors! { |it|
    NoBias = "bias-ignored" => it.lod_bias = Float::ZERO,
    NoLeastClamp = "least-clamp-ignored" => it.lod_clamp[0] = Float::ZERO,
    NoAnisotropy = "anisotropy-ignored" => it.anisotropy = 0,
    NoBorderColour = "border-colour-ignored" => it.border = [Float::ZERO; 4],
    NoSrgb = "srgb-ignored" => it.srgb = false,
    NoSeamless = "seamless-ignored" => it.seamless = false,
    NoTrilinearFlag = "trilinear-flag-ignored" => it.disable_trilinear_optimization = false,
    MipPoint = "mip-filter-as-point" => it.mip_filter = Filter::Point,
    Point = "filter-as-point" => it.filter = Filter::Point,
    BorderAsClamp = "border-as-clamp" => replace(it, Address::Border, Address::Clamp),
    WrapAsClamp = "wrap-as-clamp" => replace(it, Address::Wrap, Address::Clamp),
    MirrorAsClamp = "mirror-as-clamp" => replace(it, Address::Mirror, Address::Clamp),
    NoMostClamp = "most-clamp-ignored" => it.lod_clamp[1] = Float::new(NO_MOST_LEVEL),
    MirrorAsWrap = "mirror-as-wrap" => replace(it, Address::Mirror, Address::Wrap),
    WrapAsMirror = "wrap-as-mirror" => replace(it, Address::Wrap, Address::Mirror),
    BorderAsWrap = "border-as-wrap" => replace(it, Address::Border, Address::Wrap),
    ClampAsWrap = "clamp-as-wrap" => replace(it, Address::Clamp, Address::Wrap),
    ClampAsBorder = "clamp-as-border" => replace(it, Address::Clamp, Address::Border),
    MipLinear = "mip-filter-as-linear" => it.mip_filter = Filter::Linear,
    Linear = "filter-as-linear" => it.filter = Filter::Linear,
    TrilinearFlag = "trilinear-flag-forced" => it.disable_trilinear_optimization = true,
}

fn replace(sampler: &mut Sampler, from: Address, to: Address) {
    sampler.address = (sampler.address).map(|mode| if mode == from { to } else { mode });
}

/// Changes the samplers of one texture or all, and the values that steps give them.
pub fn change_samplers(case: &mut Case, only: Option<usize>, change: impl Fn(&mut Sampler)) {
    let is_chosen = |texture| only.is_none_or(|only| only == texture);
    for (index, texture) in case.textures.iter_mut().enumerate() {
        if is_chosen(index) {
            change(&mut texture.sampler);
        }
    }
    for step in &mut case.steps {
        if let Step::Set { texture, setting } = step
            && is_chosen(*texture)
        {
            let mut sampler = Sampler::default().with(*setting);
            change(&mut sampler);
            let mut changed = sampler.settings().into_iter();
            *setting = changed
                .find(|it| it.key() == setting.key())
                .unwrap_or(*setting);
        }
    }
}

impl SamplerError {
    fn changes(self, sampler: Sampler) -> bool {
        let mut changed = sampler;
        self.change(&mut changed);
        changed != sampler
    }

    pub fn applies_to(self, case: &Case) -> bool {
        let created = case.textures.iter().map(|texture| texture.sampler);
        let set = case.steps.iter().filter_map(|step| match *step {
            Step::Set { texture, setting } => Some(case.textures[texture].sampler.with(setting)),
            _ => None,
        });
        created.chain(set).any(|sampler| self.changes(sampler))
    }

    /// Those that only take a setting of the case back to its default.
    pub fn resets_of(case: &Case) -> Vec<Self> {
        let resets = Self::ALL.iter().filter(|&&it| it <= Self::MirrorAsClamp);
        resets.copied().filter(|it| it.applies_to(case)).collect()
    }

    /// The case that a driver with these errors runs in this one's place.
    pub fn applied(errors: &[Self], case: &Case, only: Option<usize>) -> Case {
        let mut case = case.alone();
        change_samplers(&mut case, only, |sampler| {
            errors.iter().for_each(|error| error.change(sampler))
        });
        case
    }
}
