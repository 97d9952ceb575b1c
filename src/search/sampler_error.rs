//! The catalogue of ways in which the sampler that takes effect can differ from the one that was meant.
//!
//! Triage uses it to predict the values of a driver's bug, and to take a setting away from a case.
//! `explain` uses it to name a driver's bug, and to find the slip in a person's program.

use crate::case::{
    Address::{self, Border, Clamp, Mirror, Wrap},
    Case, Filter, Float, Named, Sampler, Setting, Step, named_enum,
};
use Change::{LevelClamp, Replace, Set};

/// Past the last level of any texture.
const NO_MOST_LEVEL: f32 = 32.0;

/// What an error does to a sampler.
#[derive(Clone, Copy)]
pub enum Change {
    /// The field has this value, whatever it was set to.
    Set(Setting),
    /// Every axis with the first address mode has the second.
    Replace(Address, Address),
    /// The lower (0) or upper (1) level clamp has this value.
    LevelClamp(usize, f32),
}

macro_rules! catalogue {
    ($($error:ident = $name:literal, $rule:literal, $effect:literal => $change:expr;)+) => {
        named_enum!(
            /// Findings store these names as `acts_as`, so a name never changes.
            SamplerError { $($error = $name),+ }
        );

        impl SamplerError {
            /// The rule of `docs/contract.md` that a driver with this error breaks.
            pub fn rule(self) -> &'static str {
                match self { $(Self::$error => $rule),+ }
            }

            /// Completes "the wrong values are explained if ...".
            pub fn effect(self) -> &'static str {
                match self { $(Self::$error => $effect),+ }
            }

            pub fn change(self) -> Change {
                match self { $(Self::$error => $change),+ }
            }
        }
    };
}

// The likeliest come first, which decides only where several fit the same values.
catalogue! {
    ClampAsBorder = "clamp-as-border", "ADR-2", "clamp acts as border" => Replace(Clamp, Border);
    ClampAsWrap = "clamp-as-wrap", "ADR-2", "clamp acts as wrap" => Replace(Clamp, Wrap);
    ClampAsMirror = "clamp-as-mirror", "ADR-2", "clamp acts as mirror" => Replace(Clamp, Mirror);
    BorderAsClamp = "border-as-clamp", "ADR-5", "border acts as clamp" => Replace(Border, Clamp);
    BorderAsWrap = "border-as-wrap", "ADR-5", "border acts as wrap" => Replace(Border, Wrap);
    BorderAsMirror = "border-as-mirror", "ADR-5", "border acts as mirror" => Replace(Border, Mirror);
    WrapAsClamp = "wrap-as-clamp", "ADR-3", "wrap acts as clamp" => Replace(Wrap, Clamp);
    WrapAsBorder = "wrap-as-border", "ADR-3", "wrap acts as border" => Replace(Wrap, Border);
    WrapAsMirror = "wrap-as-mirror", "ADR-3", "wrap acts as mirror" => Replace(Wrap, Mirror);
    MirrorAsClamp = "mirror-as-clamp", "ADR-3", "mirror acts as clamp" => Replace(Mirror, Clamp);
    MirrorAsBorder = "mirror-as-border", "ADR-3", "mirror acts as border" => Replace(Mirror, Border);
    MirrorAsWrap = "mirror-as-wrap", "ADR-3", "mirror acts as wrap" => Replace(Mirror, Wrap);
    NoBorderColour = "border-colour-ignored", "ADR-5", "the border colour is taken as zero" => Set(Setting::Border([Float::ZERO; 4]));
    Point = "filter-as-point", "FLT-2", "the linear filter acts as point" => Set(Setting::Filter(Filter::Point));
    MipPoint = "mip-filter-as-point", "LOD-3", "the linear mip filter acts as point" => Set(Setting::MipFilter(Filter::Point));
    Linear = "filter-as-linear", "FLT-1", "the point filter acts as linear" => Set(Setting::Filter(Filter::Linear));
    MipLinear = "mip-filter-as-linear", "LOD-3", "the point mip filter acts as linear" => Set(Setting::MipFilter(Filter::Linear));
    NoNormalized = "normalized-ignored", "ADR-2", "the normalized flag acts as off" => Set(Setting::Normalized(false));
    Normalized = "normalized-forced", "ADR-2", "the normalized flag acts as on" => Set(Setting::Normalized(true));
    NoReadAsInteger = "read-as-integer-ignored", "FMT-7", "the read_as_integer flag acts as off" => Set(Setting::ReadAsInteger(false));
    ReadAsInteger = "read-as-integer-forced", "FMT-7", "the read_as_integer flag acts as on" => Set(Setting::ReadAsInteger(true));
    NoSrgb = "srgb-ignored", "FMT-11", "the srgb flag acts as off" => Set(Setting::Srgb(false));
    Srgb = "srgb-forced", "FMT-11", "the srgb flag acts as on" => Set(Setting::Srgb(true));
    NoSeamless = "seamless-ignored", "CUBE-3", "the seamless flag acts as off" => Set(Setting::Seamless(false));
    Seamless = "seamless-forced", "CUBE-3", "the seamless flag acts as on" => Set(Setting::Seamless(true));
    NoTrilinearFlag = "trilinear-flag-ignored", "LOD-5", "the disable_trilinear_optimization flag acts as off" => Set(Setting::DisableTrilinearOptimization(false));
    TrilinearFlag = "trilinear-flag-forced", "LOD-5", "the disable_trilinear_optimization flag acts as on" => Set(Setting::DisableTrilinearOptimization(true));
    NoAnisotropy = "anisotropy-ignored", "LOD-7", "anisotropy is ignored" => Set(Setting::Anisotropy(0));
    NoBias = "bias-ignored", "LOD-2", "the level bias is ignored" => Set(Setting::LodBias(Float::ZERO));
    NoLeastClamp = "least-clamp-ignored", "LOD-2", "the lower level clamp is ignored" => LevelClamp(0, 0.0);
    NoMostClamp = "most-clamp-ignored", "LOD-2", "the upper level clamp is ignored" => LevelClamp(1, NO_MOST_LEVEL);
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
    /// The one field that this error gives a sampler.
    pub fn setting_of(self, mut sampler: Sampler) -> Setting {
        match self.change() {
            Set(setting) => setting,
            Replace(from, to) => {
                Setting::Address(sampler.address.map(|it| if it == from { to } else { it }))
            }
            LevelClamp(end, level) => {
                sampler.lod_clamp[end] = Float::new(level);
                Setting::LodClamp(sampler.lod_clamp)
            }
        }
    }

    fn changes(self, sampler: Sampler) -> bool {
        sampler.with(self.setting_of(sampler)) != sampler
    }

    /// Whether it takes a setting back to its default and leaves the rest of a case as it is. The
    /// two flags that are left out also decide what the coordinates and the results mean.
    fn is_reset(self) -> bool {
        match self.change() {
            Set(Setting::Normalized(_) | Setting::ReadAsInteger(_)) => false,
            Set(_) | Replace(_, Clamp) | LevelClamp(..) => !self.changes(Sampler::default()),
            Replace(..) => false,
        }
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
        let resets = Self::ALL.iter().filter(|it| it.is_reset());
        resets.copied().filter(|it| it.applies_to(case)).collect()
    }

    /// The case that a driver with these errors runs in this one's place.
    pub fn applied(errors: &[Self], case: &Case, only: Option<usize>) -> Case {
        let mut case = case.alone();
        change_samplers(&mut case, only, |sampler| {
            for error in errors {
                *sampler = sampler.with(error.setting_of(*sampler));
            }
        });
        case
    }
}
