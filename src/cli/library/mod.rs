//! `traceloom library`

use super::{Done, Failure};

#[derive(clap::Args)]
pub struct Args {}

pub(super) fn run(_: &Args) -> Result<Done, Failure> {
    Ok(Done::Clean)
}
