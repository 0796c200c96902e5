//! Signs in what a reply shows that the terminal cost the command something.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use super::{CUT_LINES, TerminalUse};
use crate::command::Source;
use crate::output::Draft;
use crate::output::notes::{CommandNote, Note, Symptom};

/// The status with which curl gives up on writing, as it does for binary data on a terminal.
const CURL_WRITE_ERROR: u8 = 23;

/// The words in which programs refuse to write binary data to a terminal, in lower case.
const REFUSALS: [&str; 10] = [
    "not written to a terminal",
    "cannot be written to a terminal",
    "won't write compressed data to a terminal",
    "refusing to write archive contents to terminal",
    "refusing to write to console",
    "stdout is a console",
    "cannot write zip file to terminal",
    "binary output can mess up your terminal",
    "refusing to output binary to the terminal",
    "cowardly refusing to save to a terminal",
];

/// A refusal is a short message, and not a line of data that mentions one.
const LONGEST_REFUSAL: usize = 160;

const GDB_PAGER: &str = "--Type <RET> for more, q to quit";

impl TerminalUse {
    /// A note for each thing that a pipe would have done better.
    pub fn notes(&self, draft: &Draft, status: u8) -> Vec<Note> {
        let output = draft.output.as_str();
        let quoted = [refusal(output), gdb_pager(output), nohup_message(output)];
        // A file that is being viewed may hold those messages too.
        let is_own = quoted.iter().any(Option::is_some)
            && (status != 0 || Source::of(&self.argv) != Source::File);
        let [refusal, pager, nohup] = quoted.map(|symptom| symptom.filter(|_| is_own));
        let symptoms = [
            refusal.or_else(|| self.silent_refusal(output, status)),
            pager,
            nohup.or_else(|| self.silent_nohup()),
            self.cut_lines(output),
            self.lost_heading(draft),
        ];
        symptoms
            .into_iter()
            .flatten()
            .map(|symptom| CommandNote::PipeWouldHelp(symptom).into())
            .collect()
    }

    fn silent_refusal(&self, output: &str, status: u8) -> Option<Symptom> {
        self.writer_among("curl")?;
        let last_number = output.trim_end().rsplit(|c: char| !c.is_ascii_digit()).next();
        let prints_status = self.argv.iter().any(|script| script.contains("$?"));
        let printed_error = prints_status
            && last_number.and_then(|digits| digits.parse().ok()) == Some(CURL_WRITE_ERROR);
        (status == CURL_WRITE_ERROR || printed_error).then_some(Symptom::CurlGaveUp)
    }

    fn silent_nohup(&self) -> Option<Symptom> {
        const FILE: &str = "nohup.out";
        self.writer_among("nohup")?;
        // File times come from a coarser clock than ours.
        let started = self.started.checked_sub(std::time::Duration::from_millis(20))?;
        if Path::new(FILE).metadata().ok()?.modified().ok()? >= started {
            Some(Symptom::WentToNohup { file: FILE.to_owned() })
        } else {
            None
        }
    }

    /// A table of processes, or the like, in which a line ends exactly at the terminal's edge and
    /// none passes it.
    fn cut_lines(&self, output: &str) -> Option<Symptom> {
        let cols = usize::from(self.size.cols);
        let is_known_to_cut = self.writer_among(CUT_LINES).is_some();
        if output.len() < cols || !(is_known_to_cut || output.contains("PID")) {
            return None;
        }
        let rows = output.lines().skip_while(|line| !is_known_to_cut && !is_process_heading(line));
        let widest = rows.map(|line| line.chars().count()).max()?;
        (widest == cols).then_some(Symptom::LinesCut { columns: self.size.cols })
    }

    /// On a terminal these name each file once, above its matches.
    fn lost_heading(&self, draft: &Draft) -> Option<Symptom> {
        let program = self.writer_among("rg ag ack ugrep")?;
        let is_start_cut = draft.extent.ranges.as_ref()?.iter().any(|[first, _]| *first > 1);
        let lacks_name = |line: &str| {
            line.split_once([':', '-']).is_some_and(|(number, _)| number.parse::<u64>().is_ok())
        };
        // The search of a single file has no headings, and so starts with a match.
        let has_headings = || start_of_output(draft).is_none_or(|start| !lacks_name(&start));
        let is_lost = is_start_cut && draft.output.lines().any(lacks_name) && has_headings();
        if is_lost { Some(Symptom::HeadingsCut { program: program.to_owned() }) } else { None }
    }
}

fn start_of_output(draft: &Draft) -> Option<String> {
    let mut start = [0; 32];
    let mut options = File::options();
    let file =
        options.read(true).custom_flags(libc::O_NONBLOCK).open(draft.extent.spill_path.as_ref()?);
    file.ok()?.read_exact(&mut start).ok()?;
    Some(String::from_utf8_lossy(&start).into_owned())
}

fn refusal(output: &str) -> Option<Symptom> {
    if !output.contains("terminal") && !output.contains("console") {
        return None;
    }

    let mut messages = output.lines().filter(|line| line.len() <= LONGEST_REFUSAL);
    messages.any(is_refusal).then_some(Symptom::RefusedBinary)
}

fn gdb_pager(output: &str) -> Option<Symptom> {
    let has_paged =
        output.contains(GDB_PAGER) && output.lines().any(|line| line.starts_with(GDB_PAGER));
    has_paged.then_some(Symptom::GdbPaged)
}

/// nohup names the file in quotes, which differ by language.
fn nohup_message(output: &str) -> Option<Symptom> {
    if !output.contains("nohup.out") {
        return None;
    }
    let mut words =
        output.lines().filter_map(|line| line.strip_prefix("nohup: ")).flat_map(|line| {
            line.split(['\'', '"', '‘', '’', '«', '»', '„', '“']).skip(1).map(str::trim)
        });
    words
        .find(|word| word.ends_with("nohup.out"))
        .map(|file| Symptom::WentToNohup { file: file.to_owned() })
}

fn is_refusal(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    let mut places = REFUSALS.iter().filter_map(|words| line.find(words));
    // In a search result or in source code, more than a program's name comes first.
    places.any(|at| is_program_name(&line[..at]))
}

fn is_program_name(start: &str) -> bool {
    start.chars().all(|c| c.is_ascii_alphanumeric() || " :()/.-_".contains(c))
        && start.matches(':').count() <= 1
}

fn is_process_heading(line: &str) -> bool {
    let mut words = line.split_ascii_whitespace();
    matches!(words.next_back(), Some("COMMAND" | "CMD")) && words.any(|word| word == "PID")
}
