//! Enums whose values have one spelling in files, signatures and messages.

pub trait Named: Copy + 'static {
    /// Every value, simplest first.
    const ALL: &'static [Self];

    fn name(self) -> &'static str;

    /// Ignores letter case and surrounding spaces, and takes `_` for `-`.
    fn from_name(text: &str) -> Option<Self> {
        let text = text.trim().replace('_', "-");
        let mut all = Self::ALL.iter().copied();
        all.find(|value| value.name().eq_ignore_ascii_case(&text))
    }
}

/// Declares a [`Named`] enum. Its first value is the default.
macro_rules! named_enum {
    ($(#[$meta:meta])* $type:ident { $($(#[$doc:meta])* $value:ident = $name:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum $type {
            $($(#[$doc])* #[serde(rename = $name)] $value),+
        }

        impl $crate::case::Named for $type {
            const ALL: &'static [Self] = &[$(Self::$value),+];

            fn name(self) -> &'static str {
                match self {
                    $(Self::$value => $name),+
                }
            }
        }

        impl Default for $type {
            fn default() -> Self {
                <Self as $crate::case::Named>::ALL[0]
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad($crate::case::Named::name(*self))
            }
        }
    };
}
pub(crate) use named_enum;
