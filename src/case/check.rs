//! What the checks of a case share.

/// What is wrong, and at which key: `texture.0.extent` is `extent` of the first texture.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{key}: {cause}")]
pub struct Invalid {
    pub key: String,
    pub cause: String,
}

impl Invalid {
    /// The same, as seen from the table that holds `table`.
    pub(super) fn inside(self, table: &str) -> Self {
        Self {
            key: format!("{table}.{}", self.key),
            ..self
        }
    }
}

pub type Checked = Result<(), Invalid>;

macro_rules! ensure {
    ($holds:expr, $key:expr, $($cause:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::case::Invalid { key: $key.into(), cause: format!($($cause)+) });
        }
    };
}
pub(super) use ensure;

pub fn within(key: &str, value: usize, least: usize, most: usize) -> Checked {
    ensure!(
        (least..=most).contains(&value),
        key,
        "must be {least} to {most}, not {value}"
    );
    Ok(())
}
