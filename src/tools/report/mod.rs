//! The findings and run records of many campaigns, as one page.

mod history;
mod page;
mod paths;
mod plot;

pub use {
    history::History,
    page::{is_page, page},
};
