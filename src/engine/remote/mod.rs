//! An engine on another machine: the same requests and answers, through the user's `ssh` to `traceloom serve`.

mod askpass;
mod checks;
mod clerk;
mod dial;
mod errand;
mod outbox;
mod process;
mod server;
mod strips;
pub mod wire;

pub use askpass::{Asker, Question, QuestionKind, answer_for_ssh};
pub use checks::fits;
pub(super) use dial::Channel;
pub use dial::{USUAL_COMMAND, reach};
pub use server::serve;
pub use wire::VERSION;
