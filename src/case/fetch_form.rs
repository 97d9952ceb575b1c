//! What a fetch's form makes of its points and results.

use super::check::{Checked, ensure, within};
use super::{Fetch, Mask, Named, Op, Operand, Point, Points, SKIPPED, Shape};

impl Operand {
    /// Its bits in a point. An offset is the instruction's.
    fn of(self, point: &mut Point) -> Option<&mut u32> {
        match self {
            Self::Offset => None,
            Self::Lod => Some(&mut point.lod.0),
            Self::X => Some(&mut point.at[0]),
            Self::Y => Some(&mut point.at[1]),
            Self::Z => Some(&mut point.at[2]),
            Self::Layer => Some(&mut point.layer),
        }
    }
}

impl Fetch {
    /// The words that the kernel uses. It stores 0 for the rest.
    pub fn mask(&self) -> Mask {
        self.form.mask(self.used)
    }

    pub fn use_words(&mut self, words: [bool; 4]) {
        let count = words
            .iter()
            .rposition(|&used| used)
            .map_or(0, |last| last + 1);
        self.used = count as u32;
        self.form.dropped = std::array::from_fn(|word| word < count && !words[word]);
    }

    pub fn skips(&self, point: usize) -> bool {
        (self.form.guard).is_some_and(|nth| (point + 1).is_multiple_of(nth as usize))
    }

    /// What the kernel makes of a point whose fetch would return these words.
    pub fn leaves(&self, point: usize, fetched: impl FnOnce() -> [u32; 4]) -> [u32; 4] {
        let words = if self.skips(point) {
            [SKIPPED; 4]
        } else {
            fetched()
        };
        self.mask().keep(words)
    }

    pub fn has_operand(&self, operand: Operand, shape: Shape) -> bool {
        self.instruction.op.samples()
            && match operand {
                Operand::Offset => self.instruction.offset.is_some(),
                Operand::Lod => self.instruction.op == Op::Level,
                Operand::X => true,
                Operand::Y => shape.coordinates() > 1,
                Operand::Z => shape.coordinates() > 2,
                Operand::Layer => shape.is_layered(),
            }
    }

    /// Those of the form's immediates that the instruction has.
    pub fn immediates(&self, shape: Shape) -> impl Iterator<Item = Operand> {
        let is_immediate =
            move |&it: &Operand| self.form.immediate[it as usize] && self.has_operand(it, shape);
        Operand::ALL.iter().copied().filter(is_immediate)
    }

    /// The bits of an immediate other than the offset.
    pub fn immediate(&self, operand: Operand) -> Option<u32> {
        operand.of(&mut self.point(0)).copied()
    }

    /// Gives every point the immediates of this one.
    pub fn share_immediates(&mut self, mut source: Point, shape: Shape) {
        for operand in self.immediates(shape).collect::<Vec<_>>() {
            let points = match &mut self.points {
                Points::List(points) => points.as_mut_slice(),
                Points::Sweep { first, count, .. } => {
                    let axis = Operand::AXES.iter().position(|&it| it == operand);
                    axis.into_iter().for_each(|axis| count[axis] = 1);
                    std::slice::from_mut(first)
                }
            };
            if let Some(&mut bits) = operand.of(&mut source) {
                let own = points.iter_mut().filter_map(|point| operand.of(point));
                own.for_each(|own| *own = bits);
            }
        }
    }

    pub(super) fn validate_form(&self, shape: Shape) -> Checked {
        let (op, last) = (self.instruction.op, self.used as usize - 1);
        let is_sound = !self.form.dropped[last..].contains(&true);
        ensure!(
            is_sound,
            "used",
            "only a word before the last used one can be left out"
        );
        if let Some(nth) = self.form.guard {
            ensure!(op.samples(), "guard", "a {op} takes no guard");
            within("guard", nth as usize, 2, 1024)?;
        }
        ensure!(
            op.samples() || !self.form.residency,
            "residency",
            "a {op} has no residency predicate"
        );
        for operand in self.immediates(shape) {
            let first = self.immediate(operand);
            ensure!(
                self.all_points()
                    .all(|mut it| operand.of(&mut it).copied() == first),
                "immediate",
                "an immediate {operand} must be the same at every point"
            );
        }
        Ok(())
    }
}
