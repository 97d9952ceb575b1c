//! Whether a case is well formed, bounded and safe to hand to a driver.
//!
//! Everything downstream relies on this: indices exist, ranges lie inside their memory and sizes
//! are within the stated limits. Breaking one of NVIDIA's requirements is another matter: see
//! [`Case::misuse`].

use super::check::{Checked, Invalid, ensure, within};
use super::totals::{MAX_EARLIER, MAX_POINTS, MAX_TEXTURE_BYTES, Totals};
use super::{
    Binding, Case, Compile, Fetch, Kernel, Launch, Layout, Op, Options, Points, Resource, Source,
    Step, Texture, texture::layout_of,
};
use serde::{Deserialize, Deserializer, de::Error};

pub const MAX_TEXTURES: usize = 8;
pub const MAX_INSTRUCTIONS: usize = 8;
pub const MAX_STEPS: usize = 256;

/// The fields of a [`Case`], before they are checked.
#[derive(Deserialize)]
#[serde(remote = "Case", rename = "Case")]
struct Unchecked {
    title: Option<String>,
    binding: Binding,
    textures: Vec<Texture>,
    fetches: Vec<Fetch>,
    kernel: Kernel,
    launch: Launch,
    steps: Vec<Step>,
    earlier: Vec<Case>,
    batched: bool,
    #[serde(default)]
    options: Options,
}

/// Refuses a case that is not well formed.
impl<'de> Deserialize<'de> for Case {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let case = Unchecked::deserialize(deserializer)?;
        case.validate().map_err(D::Error::custom)?;
        Ok(case)
    }
}

fn at_most(key: &str, count: usize, things: &str, limit: usize) -> Checked {
    ensure!(
        count <= limit,
        key,
        "{count} {things} are past the limit of {limit}"
    );
    Ok(())
}

fn each<T>(table: &str, items: &[T], most: usize, check: impl Fn(&T) -> Checked) -> Checked {
    let count = items.len();
    ensure!(
        count <= most,
        table,
        "a case holds at most {most} of these, not {count}"
    );
    items.iter().enumerate().try_for_each(|(index, item)| {
        check(item).map_err(|invalid| invalid.inside(&format!("{table}.{index}")))
    })
}

fn points_key(fetch: &Fetch) -> &'static str {
    match fetch.points {
        Points::List(_) => "at",
        Points::Sweep { .. } => "sweep",
    }
}

impl Case {
    pub(crate) fn validate(&self) -> Checked {
        self.validate_form()?;
        each("earlier", &self.earlier, MAX_EARLIER, |earlier| {
            ensure!(
                earlier.earlier.is_empty(),
                "earlier",
                "earlier cases do not nest"
            );
            earlier.validate_form()
        })?;
        let cases = self.earlier.iter().chain([self]);
        let together = cases.fold(Totals::default(), Totals::with).check();
        together.map_err(|Invalid { cause, .. }| Invalid {
            key: "earlier".into(),
            cause: format!("with the earlier cases, {cause}"),
        })?;
        // This visits every point, so it waits until their number is known to be bounded.
        self.validate_loads()?;
        each("earlier", &self.earlier, MAX_EARLIER, Self::validate_loads)
    }

    fn validate_form(&self) -> Checked {
        ensure!(
            !self.textures.is_empty(),
            "texture",
            "a case needs a texture"
        );
        each("texture", &self.textures, MAX_TEXTURES, Texture::validate)?;
        let memory = self.textures.iter().map(|it| it.layout.allocated_bytes());
        at_most(
            "texture",
            memory.sum(),
            "bytes of texels",
            MAX_TEXTURE_BYTES,
        )?;
        each("fetch", &self.fetches, MAX_INSTRUCTIONS, |fetch| {
            self.validate_fetch(fetch)
        })?;
        each("step", &self.steps, MAX_STEPS, |step| {
            step.validate(&self.textures)
        })?;
        if let Some(index) = self
            .steps
            .iter()
            .position(|step| step.leaves_texels_open(&self.textures))
        {
            ensure!(
                index + 1 == self.steps.len(),
                format!("step.{index}"),
                "this step leaves texels open, by racing stores, a rounded or missing channel or an access across a row's end, so it must be the last"
            );
        }
        self.validate_order()?;
        self.kernel.validate()?;
        self.launch.validate()?;
        self.validate_launches()?;
        Totals::default().with(self).check()
    }

    /// A case may do without a fetch if another step gives something to judge.
    fn validate_launches(&self) -> Checked {
        let launches = self.fetch_steps().next().is_some();
        if !self.fetches.is_empty() {
            ensure!(
                launches,
                "step",
                "no step fetches; add one with do = \"fetch\""
            );
            return Ok(());
        }
        ensure!(
            !launches,
            "step",
            "a case needs a fetch if one of its steps fetches; add a [fetch] table"
        );
        let is_judged = |step: &Step| {
            matches!(step, Step::Describe { .. }) || step.dumped_bytes(&self.textures).is_some()
        };
        ensure!(
            self.steps.iter().any(is_judged),
            "step",
            "nothing would be checked; add a fetch, or a step that describes, reads, copies or accesses a surface"
        );
        Ok(())
    }

    fn validate_loads(&self) -> Checked {
        each("fetch", &self.fetches, MAX_INSTRUCTIONS, |fetch| {
            let extent = self.textures[fetch.textures[0]].layout.extent;
            let inside = |at: [u32; 3]| (0..3).all(|axis| at[axis] < extent[axis]);
            ensure!(
                fetch.instruction.op != Op::Load
                    || fetch.all_points().all(|point| inside(point.at)),
                points_key(fetch),
                "a load must stay inside the extent"
            );
            Ok(())
        })
    }

    fn validate_fetch(&self, fetch: &Fetch) -> Checked {
        within("texture", fetch.textures.len(), 1, MAX_TEXTURES)?;
        let layout = layout_of(&self.textures, "texture", fetch.textures[0])?;
        for &texture in &fetch.textures {
            let other = layout_of(&self.textures, "texture", texture)?;
            other.validate_use("texture")?;
            ensure!(
                other.shape == layout.shape,
                "texture",
                "the textures of one fetch need the same shape"
            );
        }
        within("used", fetch.used as usize, 1, 4)?;
        within("component", fetch.instruction.component as usize, 0, 3)?;
        let count = fetch.point_count();
        ensure!(
            (1..=MAX_POINTS).contains(&count),
            points_key(fetch),
            "a fetch needs 1 to {MAX_POINTS} points, not {count}"
        );
        fetch.validate_form(layout.shape)?;
        ensure!(
            !fetch.form.residency || self.kernel.compile.target >= Compile::RESIDENCY_TARGET,
            "residency",
            "the predicate needs the target sm_{} or a later one",
            Compile::RESIDENCY_TARGET
        );
        let op = fetch.instruction.op;
        let offset_fits = fetch.instruction.offset.is_none() || op.samples();
        ensure!(offset_fits, "offset", "a {op} takes no offset");
        if op == Op::Load {
            let texture = fetch.textures[0];
            let rebound = |step: &Step| matches!(step, Step::Rebind { texture: rebound, .. } if *rebound == texture);
            let steady = fetch.textures.len() == 1 && !self.steps.iter().any(rebound);
            ensure!(
                steady && !layout.resource.is_array(),
                "op",
                "a load needs one linear or pitched texture that no step rebinds"
            );
        }
        Ok(())
    }
}

impl Texture {
    fn validate(&self) -> Checked {
        self.layout.validate()?;
        self.bound(0).source(&[]).validate()?;
        match self.is_sparse() {
            true => Ok(()),
            false => self.texels.validate(self.layout.bytes()),
        }
    }
}

impl Source<'_> {
    /// Whether its layout and view are well formed. Only a case has a limit on their size.
    pub fn validate(&self) -> Checked {
        self.layout.validate_fields()?;
        if let Some((format, channels)) = self.view.and_then(|view| view.format) {
            let known = format.is_plain() || (format.is_compressed() && !format.is_srgb());
            ensure!(known, "view.format", "the driver has no view of {format}");
            let suits = format
                .fixed_channels()
                .map_or([1, 2, 4].contains(&channels), |fixed| fixed == channels);
            ensure!(
                suits,
                "view.channels",
                "the driver has no view of {format} with {channels} channels"
            );
        }
        Ok(())
    }
}

impl Layout {
    pub(super) fn validate(&self) -> Checked {
        self.validate_fields()?;
        let bytes = self.footprint();
        at_most("extent", bytes, "bytes of texels", MAX_TEXTURE_BYTES)?;
        let bytes = self.allocated_bytes();
        at_most("allocator", bytes, "bytes with padding", MAX_TEXTURE_BYTES)
    }

    /// Whether an instruction can use it. `key` is where the case names it.
    pub(super) fn validate_use(&self, key: &str) -> Checked {
        ensure!(
            !self.is_packed_video(),
            key,
            "the driver makes no texture of a packed video array, so a case can only copy, read and describe one"
        );
        Ok(())
    }

    fn validate_fields(&self) -> Checked {
        let Self {
            resource, shape, ..
        } = *self;
        let own_shape = resource.fixed_shape().unwrap_or(shape);
        ensure!(
            shape == own_shape,
            "shape",
            "{resource} memory is {own_shape}, not {shape}"
        );
        within("channels", self.channels as usize, 1, 4)?;
        ensure!(
            !self.extent.contains(&0),
            "extent",
            "an extent is at least 1"
        );
        ensure!(
            self.extent[shape.axes()..].iter().all(|&n| n == 1),
            "extent",
            "{shape} has only {} axes",
            shape.axes()
        );
        ensure!(self.layers > 0, "layers", "there is at least 1 layer");
        ensure!(
            self.layers == 1 || shape.is_layered(),
            "layers",
            "{shape} has no layers"
        );
        ensure!(
            self.levels == 1 || resource == Resource::Mipmapped,
            "levels",
            "only a mipmapped resource has levels"
        );
        within(
            "levels",
            self.levels as usize,
            1,
            self.max_levels() as usize,
        )?;
        let (pitch, row) = (self.pitch as usize, self.row_bytes());
        ensure!(
            pitch == 0 || resource == Resource::Pitch2d,
            "pitch",
            "only pitch2d memory has a pitch"
        );
        ensure!(
            pitch >= row || resource != Resource::Pitch2d,
            "pitch",
            "a row takes {row} bytes, more than the pitch of {pitch}"
        );
        let is_array = resource.is_array();
        ensure!(
            self.offset == 0 || !is_array,
            "offset",
            "an array has no base offset"
        );
        let flags = [
            ("gather", self.gather),
            ("surface", self.surface),
            ("encodable", self.encodable),
        ];
        for (key, flag) in flags {
            ensure!(!flag || is_array, key, "only an array has this flag");
        }
        self.validate_placement()
    }
}

impl Kernel {
    pub(super) fn validate(&self) -> Checked {
        within("kernel.taps", self.taps as usize, 1, 32)?;
        within("kernel.trips", self.trips as usize, 1, 65_536)?;
        let Compile {
            target,
            optimization,
            registers,
            ..
        } = self.compile;
        ensure!(
            Compile::TARGETS.contains(&target),
            "kernel.target",
            "sm_{target} is not among the targets {:?}",
            Compile::TARGETS
        );
        within("kernel.optimization", optimization as usize, 0, 4)?;
        registers.map_or(Ok(()), |cap| {
            within("kernel.registers", cap as usize, 24, 255)
        })
    }
}

impl Launch {
    pub(super) fn validate(&self) -> Checked {
        let threads = self.block[0] as usize * self.block[1] as usize;
        ensure!(
            (1..=1024).contains(&threads),
            "launch.block",
            "a block has 1 to 1024 threads, not {threads}"
        );
        if let Some([across, down]) = self.grid {
            within("launch.grid", across as usize, 1, 1 << 24)?;
            within("launch.grid", down as usize, 1, 65_535)?;
        }
        within("launch.repeats", self.repeats as usize, 1, 4096)
    }
}
