//! One-shot calls that run in this process.

use super::answer::{Answer, Observer, Source};
use crate::failure::Failure;
use crate::files;
use crate::options::{OneShot, RunRequest, Settings};
use crate::run::{self, Job};

pub fn call(
    call: OneShot,
    settings: &Settings,
    observer: &mut dyn Observer,
) -> Result<Answer, Failure> {
    match call {
        OneShot::Run(request) => run_command(request, settings, observer),
        OneShot::File(request) => {
            Ok(Answer::new(files::run(request, settings)?, Source::ThisProcess))
        }
    }
}

fn run_command(
    request: &RunRequest,
    settings: &Settings,
    observer: &mut dyn Observer,
) -> Result<Answer, Failure> {
    let mut job = Job::start(run::launch_of(request, settings)?, settings.clone())?;
    let mut was_interrupted = false;
    while !job.is_over() {
        if let Some(notice) = job.take_notice() {
            observer.notice(&notice);
        }
        let next_tick = observer.tick(&mut || Some(job.totals()));
        for received in job.advance(&[], next_tick) {
            was_interrupted |= received.is_ctrl_c();
            job.forward(received);
        }
    }
    Ok(Answer { was_interrupted, ..Answer::new(job.finish(), Source::ThisProcess) })
}
