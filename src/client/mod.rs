//! Making a call, wherever it has to run. [`runs_here`] is the one place that decides between this
//! machine's own processes and a daemon.

mod answer;
pub mod asynchronous;
mod connect;
mod error;
mod local;
mod remote;
mod request;

pub use self::answer::{Answer, Observer, answer_without_daemon};
pub use self::connect::{DAEMON_TIMEOUT, default_socket, describe_daemon, lost};
pub use self::request::{receive, reply_timeout, send};
use crate::failure::Failure;
use crate::options::{OneShot, Op, Settings, Subject, Target};

/// The request as a one-shot call, if it needs no daemon.
pub fn runs_here<'a>(op: &'a Op, target: &Target) -> Option<OneShot<'a>> {
    match (op.subject(), target) {
        (Subject::OneShot(call), Target::Local) => Some(call),
        (Subject::OneShot(_), Target::Socket(_) | Target::Sandbox(_))
        | (Subject::AllSessions | Subject::NewSession(_) | Subject::Session { .. }, _) => None,
    }
}

/// Makes a call and waits for its reply. A one-shot command gets this process's input and signals.
pub fn call(op: Op, settings: &Settings, observer: &mut dyn Observer) -> Result<Answer, Failure> {
    match runs_here(&op, &settings.target) {
        Some(call) => local::call(call, settings, observer),
        None => remote::call(op, settings, observer),
    }
}
