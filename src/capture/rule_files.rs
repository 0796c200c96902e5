//! Reading rules for the digest from the user's config file, and from a project's `.tailcap.toml`.

use std::io::ErrorKind;
use std::ops::Range;
use std::path::Path;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::command::CommandLine;
use crate::digest::{BadPattern, COMPILED_BYTES, OwnPattern, OwnRule, RuleFile};
use crate::options::{Settings, is_repository, suggestion, up_to_repository};
use crate::output::notes::OutputNote;
use crate::sys::small_file;
use crate::text::{quote, shorten};

const NAME: &str = ".tailcap.toml";
pub const KEYS: [&str; 3] = ["command", "noise", "keep"];

const LONGEST_FILE: u64 = 64 << 10;
const MOST_FILES: usize = 4;
const MOST_PATTERNS: usize = 200;

#[derive(Clone, Debug, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct Fault {
    line: usize,
    problem: Problem,
}

#[derive(Clone, Debug, thiserror::Error)]
enum Problem {
    #[error("{0}")]
    Syntax(String),
    #[error("`{0}` cannot be set here, since this file holds only [[rules]]")]
    NotARule(String),
    #[error("each rule must start with [[rules]]")]
    NoTables,
    #[error("unknown key `{key}` in a rule (there are command, noise and keep){suggestion}")]
    UnknownKey { key: String, suggestion: String },
    #[error("a pattern must be a string")]
    NoString,
    #[error("an empty pattern would match everything")]
    Empty,
    #[error("a file can have at most {MOST_PATTERNS} patterns")]
    TooMany,
    #[error(transparent)]
    Pattern(#[from] BadPattern),
}

/// The rules for a command that starts in `directory`: the user's, and those of the project that it
/// runs in. A faulty file of the project is left out, and the first one gets a note.
pub fn for_command(
    command: &CommandLine,
    directory: Option<&Path>,
    settings: &Settings,
) -> (Vec<RuleFile>, Option<OutputNote>) {
    let mut files = vec![settings.own_rules.clone()];
    let mut note = None;
    let entered = directory.zip(command.variables().directories.first().cloned());
    let entered = entered.and_then(|(start, entered)| start.join(entered).canonicalize().ok());
    let directories = entered.as_deref().or(directory).map(up_to_root).unwrap_or_default();
    let paths = directories.into_iter().map(|directory| directory.join(NAME));
    for (path, read) in
        paths.filter_map(|path| Some((quote(&path), of_project(&path)?))).take(MOST_FILES)
    {
        tracing::debug!("digest: read the rules in {path}");
        match read {
            Ok(file) => files.push(file),
            Err(fault) => _ = note.get_or_insert(OutputNote::BadRules(format!("{path}: {fault}"))),
        }
    }
    files.retain(|file| !file.rules.is_empty());
    (files, note)
}

/// Outside a repository, what lies above a directory may be anybody's, as /tmp is.
fn up_to_root(directory: &Path) -> Vec<&Path> {
    let directories = up_to_repository(directory);
    if directories.last().is_some_and(|top| is_repository(top)) {
        directories
    } else {
        vec![directory]
    }
}

/// `None` if there is no such file.
fn of_project(path: &Path) -> Option<Result<RuleFile, Box<dyn std::error::Error>>> {
    let bytes = match small_file::read(path, LONGEST_FILE) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == ErrorKind::NotFound || !path.exists() => return None,
        Err(error) => return Some(Err(crate::sys::reason(&error).into())),
    };
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let mut reader = Reader::new(&text);
    let mut rules = Vec::new();
    match DeTable::parse(&text) {
        Ok(table) => {
            for key in table.get_ref().keys().filter(|key| key.get_ref() != "rules") {
                reader.fault(key.span(), Problem::NotARule(shorten(key.get_ref(), 40)));
            }
            rules = reader.rules_in(table.get_ref());
        }
        Err(error) => {
            let problem = Problem::Syntax(error.message().trim_end().to_owned());
            reader.fault(error.span().unwrap_or_default(), problem);
        }
    }
    Some(match reader.faults.into_iter().next() {
        Some(fault) => Err(fault.into()),
        None => Ok(RuleFile { path: quote(path), rules }),
    })
}

/// The sound rules in the user's config file, and the faults of the others. The rest of that file,
/// and its syntax, is checked elsewhere.
pub fn of_user(text: &str, path: &Path) -> (RuleFile, Vec<Fault>) {
    let mut reader = Reader::new(text);
    let rules = reader.rules_in(DeTable::parse_recoverable(text).0.get_ref());
    (RuleFile { path: quote(path), rules }, reader.faults)
}

struct Reader<'a> {
    text: &'a str,
    patterns: usize,
    compiled_bytes: usize,
    faults: Vec<Fault>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, patterns: 0, compiled_bytes: 0, faults: Vec::new() }
    }

    fn line_of(&self, span: Range<usize>) -> usize {
        self.text[..self.text.floor_char_boundary(span.start)].matches('\n').count() + 1
    }

    /// Finding a line takes time, and few faults are ever shown.
    fn fault(&mut self, span: Range<usize>, problem: Problem) {
        if self.faults.len() < 10 {
            self.faults.push(Fault { line: self.line_of(span), problem });
        }
    }

    fn rules_in(&mut self, file: &DeTable) -> Vec<OwnRule> {
        let mut rules = Vec::new();
        for value in file.get("rules").into_iter().flat_map(one_or_many) {
            match value.get_ref().as_table().map(|table| self.rule(table)) {
                Some(Ok(rule)) => rules.push(rule),
                Some(Err((span, problem))) => self.fault(span, problem),
                None => self.fault(value.span(), Problem::NoTables),
            }
        }
        rules
    }

    fn rule(&mut self, table: &DeTable) -> Result<OwnRule, (Range<usize>, Problem)> {
        let mut rule = OwnRule::default();
        for (key, value) in table {
            let list = match key.get_ref().as_ref() {
                "noise" => &mut rule.noise,
                "keep" => &mut rule.keep,
                "command" => {
                    rule.command = Some(self.pattern(value).map_err(|it| (value.span(), it))?);
                    continue;
                }
                other => {
                    let key_text = shorten(other, 40);
                    let suggestion = suggestion(&key_text, KEYS);
                    return Err((key.span(), Problem::UnknownKey { key: key_text, suggestion }));
                }
            };
            for item in one_or_many(value) {
                list.push(self.pattern(item).map_err(|problem| (item.span(), problem))?);
            }
        }
        Ok(rule)
    }

    fn pattern(&mut self, value: &Spanned<DeValue>) -> Result<OwnPattern, Problem> {
        let text = value.get_ref().as_str().ok_or(Problem::NoString)?.to_owned();
        self.patterns += 1;
        if text.is_empty() {
            return Err(Problem::Empty);
        } else if self.patterns > MOST_PATTERNS {
            return Err(Problem::TooMany);
        }
        let pattern = OwnPattern { text, line: self.line_of(value.span()) };
        if self.compiled_bytes <= COMPILED_BYTES {
            let size = pattern.check();
            // Finding that a pattern is too large takes as long as compiling a whole file.
            self.compiled_bytes +=
                if size == Err(BadPattern::TooLarge) { COMPILED_BYTES + 1 } else { size? };
        }
        if self.compiled_bytes > COMPILED_BYTES {
            return Err(BadPattern::TooLarge.into());
        }
        Ok(pattern)
    }
}

/// A single value counts as a list of one.
fn one_or_many<'a, 'i>(value: &'a Spanned<DeValue<'i>>) -> &'a [Spanned<DeValue<'i>>] {
    value.get_ref().as_array().map_or(std::slice::from_ref(value), |items| items.as_ref())
}
