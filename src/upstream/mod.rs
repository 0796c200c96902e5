//! `--upstream`: the status and the output of a build that a filter such as `tail` hides.
//!
//! The command line is changed so that the build writes to a `relay`, which passes every byte on to
//! the filter and a copy to a `tap` in this process. The tap feeds that to a pipeline of its own,
//! and `report` says what a reader should know of it.

mod fifos;
pub mod relay;
mod report;
mod tap;

use std::ffi::{OsStr, OsString};
use std::sync::Arc;

use self::report::Findings;
use self::tap::Tap;
use crate::capture::FilePipeline;
use crate::command::{Producer, wrap_producers};
use crate::mask::Secrets;
use crate::options::Settings;
use crate::output::Context;
use crate::sys::helper::Helper;
use crate::sys::program;
use crate::text::quote;

/// Further pipelines of one command line are left alone.
const MOST_TAPS: usize = 4;

/// A longer command line is left alone.
const LONGEST_SCRIPT: usize = 100 << 10;

/// The taps of one command line.
#[derive(Default)]
pub struct Taps {
    open: Vec<Tap>,
    findings: Findings,
}

impl Taps {
    /// Returns the script to give to bash or zsh in place of `script`. Whatever fails here leaves
    /// the script, or one of its pipelines, as it is.
    pub fn open(script: &OsStr, settings: &Settings) -> (OsString, Self) {
        let mut taps = Vec::new();
        let mut wrap = |producer: &Producer| {
            let program = program::own_path().filter(|_| taps.len() < MOST_TAPS)?;
            let tap = Tap::open(&settings.spill.dir)
                .inspect_err(|error| tracing::debug!("upstream: cannot make a FIFO: {error}"))
                .ok()?;
            let text = wrapper(producer, &quote(program), &tap);
            taps.push(tap);
            Some(text)
        };
        let text = script.to_str().filter(|text| settings.upstream && text.len() <= LONGEST_SCRIPT);
        let wrapped = text.and_then(|text| wrap_producers(text, &mut wrap));
        if !taps.is_empty() {
            tracing::debug!("upstream: watching {} filtered build(s)", taps.len());
        }
        (
            wrapped.map_or_else(|| script.to_owned(), OsString::from),
            Self { open: taps, ..Self::default() },
        )
    }

    /// Starts to read what the producers print.
    pub fn start(&mut self, settings: &Settings, secrets: Option<&Arc<Secrets>>) {
        self.open
            .retain_mut(|tap| tap.start(FilePipeline::to_file(settings, secrets.cloned())).is_ok());
    }

    /// Adds to `context` what the filters hid, once the command has ended. `shown` has the
    /// command's own output. `later_secrets` are masked too, if more have become known meanwhile.
    pub fn report(
        &mut self,
        shown: &mut FilePipeline,
        later_secrets: Option<&Arc<Secrets>>,
        settings: &Settings,
        context: &mut Context,
    ) {
        let endings: Vec<_> =
            self.open.drain(..).filter_map(|tap| tap.finish(later_secrets)).collect();
        // A session may have to make its reply again.
        if !endings.is_empty() {
            self.findings = Findings::of(endings, shown, settings);
        }
        context.notes.extend_from_slice(&self.findings.notes);
        context.upstream.clone_from(&self.findings.producers);
    }
}

/// The text that takes a producer's place as one stage of its pipeline, on the same lines.
///
/// The shell runs it in a subshell, as it did the producer, so it leaves nothing behind. It ends
/// with the producer's status, which the trap reports even if `set -e` ends it. `cat` takes over if
/// the relay cannot run. The redirections of standard error keep our part out of a trace.
fn wrapper(producer: &Producer, program: &str, tap: &Tap) -> String {
    let Producer { text, pipe, may_be_cut_short } = producer;
    let [output, reports] = tap.paths().map(quote);
    let [flag, name] = Helper::Relay.arguments();
    let pace = if *may_be_cut_short { relay::IN_STEP } else { relay::QUICK };
    let statuses = "${PIPESTATUS[@]-${pipestatus[@]}}";
    let report =
        quote(format!(r#"{{ \builtin echo "{statuses}" 1<>{reports} || :; }} 2>/dev/null"#));
    // Parentheses affect the line numbers of later commands in bash, so they are used only if the
    // producer has them.
    let [open, close] = if text.starts_with('(') { ["(", ")"] } else { ["{", "}"] };
    format!(
        "{open} {{ \\builtin trap {report} EXIT; }} 2>/dev/null; {text} {pipe} \
         {{ {program} {flag} {name} {output} {reports} {pace} || \\command cat; }} 2>/dev/null; \
         {{ \\builtin exit \"${{PIPESTATUS[0]-${{pipestatus[@]:0:1}}}}\"; }} 2>/dev/null; {close}"
    )
}
